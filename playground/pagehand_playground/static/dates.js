/** The local date `days` from today, as YYYY-MM-DD. */
export function day(days) {
  const now = new Date();
  return new Date(Date.UTC(now.getFullYear(), now.getMonth(), now.getDate() + days))
    .toISOString()
    .slice(0, 10);
}

export function spell(date, style = { weekday: "long", month: "long", day: "numeric" }) {
  return new Date(`${date}T12:00`).toLocaleDateString("en", style);
}
