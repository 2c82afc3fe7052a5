import { day, spell } from "./dates.js";
import { $, element, onSubmit } from "./dom.js";
import { exactly, offer } from "./tools.js";

const TIMES = ["09:00", "10:00", "11:00", "12:00", "14:00", "15:00", "16:00", "17:00"];
const DAYS_AHEAD = 60;
const form = $("#picker");
let booking = null;
let cancelTool = null;

function freeSlots(date) {
  if (!Array.from({ length: DAYS_AHEAD }, (_, index) => day(index + 1)).includes(date)) {
    const past = date && date < day(0) ? `${date} is in the past. ` : "";
    throw new Error(`${past}Choose a date from ${day(1)} to ${day(DAYS_AHEAD)}.`);
  }
  // Other customers hold every third slot, in a pattern that shifts each day.
  const open = TIMES.filter((_, index) => (index + Number(date.slice(-2))) % 3);
  return open.filter((time) => booking?.date !== date || booking.time !== time);
}

function findSlots({ date = day(1) }) {
  const slots = freeSlots(date);
  form.elements.date.value = date;
  $(".problem").textContent = "";
  $("#day").textContent = spell(date);
  $("#slots").replaceChildren(...TIMES.map((time) => drawSlot(time, slots)));
  return { date, day: spell(date), slots };
}

function book({ date, time }) {
  if (booking) throw new Error(`You already have the booking ${booking.id}. Cancel it first.`);
  const free = freeSlots(date);
  if (!free.includes(time)) throw new Error(`That time is not free. These are: ${free.join(", ")}.`);
  booking = { id: `TP-${crypto.randomUUID().slice(0, 6).toUpperCase()}`, date, day: spell(date), time };
  cancelTool = new AbortController();
  offer([CANCEL_BOOKING], cancelTool.signal);
  drawBooking();
  return { status: "booked", ...booking };
}

function cancelBooking() {
  const cancelled = booking;
  booking = null;
  cancelTool.abort();
  findSlots(cancelled);
  drawBooking();
  return { status: "cancelled", ...cancelled };
}

function drawSlot(time, free) {
  const state = { disabled: !free.includes(time), checked: time === free[0] };
  return element("label", {}, element("input", { type: "radio", name: "time", value: time, ...state }), time);
}

function drawBooking() {
  form.hidden = !!booking;
  $("#confirmation").hidden = !booking;
  $("#when").textContent = booking ? `${booking.day} at ${booking.time}` : "";
  $("#id").textContent = booking?.id ?? "";
}

const date = { type: "string", format: "date", title: "Date", description: "As YYYY-MM-DD." };
const CANCEL_BOOKING = {
  name: "cancel_booking",
  title: "Cancel booking",
  description: "Cancel the visitor's booking and free its slot.",
  annotations: { consequentialHint: true },
  execute: cancelBooking,
};

offer([
  {
    name: "find_slots",
    title: "Find free slots",
    description: "Show and return the free times for a bike fitting on one day. Without a date, tomorrow.",
    inputSchema: { ...exactly({ date }), required: [] },
    annotations: { readOnlyHint: true },
    execute: findSlots,
  },
  {
    name: "book",
    title: "Book a slot",
    description: "Book one of a day's free times. Returns the confirmation id.",
    inputSchema: exactly({ date, time: { type: "string", title: "Time", enum: TIMES } }),
    execute: book,
  },
]);

Object.assign(form.elements.date, { min: day(1), max: day(DAYS_AHEAD) });
form.elements.date.onchange = ({ target }) => target.validity.valid && findSlots({ date: target.value });
onSubmit(form, book);
$("#cancel").onclick = cancelBooking;
findSlots({});
