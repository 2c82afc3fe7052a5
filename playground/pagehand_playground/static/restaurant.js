// The form is a tool by its attributes. This script only handles its submit event.

import { checkText } from "./checks.js";
import { day, spell } from "./dates.js";
import { $ } from "./dom.js";
import { answer } from "./tools.js";

const form = $("#reservation");

function reserve({ name, date, time, guests, seating }) {
  if (!date) throw new Error("Choose a date.");
  const reservation = {
    name: checkText(name, "name", 60),
    date,
    day: spell(date),
    time,
    guests: +guests,
    seating,
  };
  $("#confirmation p").textContent =
    `A table for ${guests} is reserved under ${reservation.name} on ${reservation.day} at ${time}.`;
  return { status: "reserved", ...reservation };
}

form.elements.date.min = day(0);
form.elements.date.defaultValue = day(1);
form.onsubmit = async (event) => {
  event.preventDefault();
  const outcome = answer(() => reserve(Object.fromEntries(new FormData(form))));
  if (event.agentInvoked) event.respondWith(outcome);
  const { isError, content } = await outcome;
  $(".problem").textContent = isError ? content[0].text : "";
  $("#confirmation").hidden = !!isError;
};
