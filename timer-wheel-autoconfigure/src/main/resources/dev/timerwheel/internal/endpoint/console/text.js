// The scripts of this folder are served as one module, in the order that ConsolePage lists them.
//
// This one formats figures and puts them on the page. Whatever comes from the server goes through textContent, so a
// name or a frame is never read as markup.

const UNITS = [['d', 86_400_000], ['h', 3_600_000], ['min', 60_000], ['s', 1000]];
const WHOLE = new Intl.NumberFormat('en-US');
const TENTHS = new Intl.NumberFormat('en-US', { maximumFractionDigits: 1 });
const TIME_OF_DAY = new Intl.DateTimeFormat('en-GB', { timeStyle: 'medium' });
const DAY = new Intl.DateTimeFormat('en-GB', { day: 'numeric', month: 'short' });

const byId = id => document.getElementById(id);
const count = n => WHOLE.format(n);
const plural = (n, noun) => `${count(n)} ${noun}${n === 1 ? '' : 's'}`;

function duration(millis) {
  const [unit, size] = UNITS.find(([, size]) => millis >= size) ?? ['ms', 1];
  return `${TENTHS.format(millis / size)} ${unit}`;
}

// For limits, which must not be rounded: 1,250 ms is not 1.3 s.
function exactly(millis) {
  const [unit, size] = UNITS.find(([, size]) => millis >= size && millis % size === 0) ?? ['ms', 1];
  return `${count(millis / size)} ${unit}`;
}

// In the reader's time zone, and with the date unless it is today.
function moment(iso) {
  const time = new Date(iso);
  const today = time.toDateString() === new Date().toDateString();
  return `${today ? '' : `${DAY.format(time)} `}${TIME_OF_DAY.format(time)}`;
}

// Leaving an unchanged text alone keeps the reader's selection.
function write(element, text) {
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

// Lets a long name or frame break between its words: after punctuation, and before a capital.
function writeName(element, text) {
  if (element.textContent !== text) {
    element.replaceChildren(...text.split(/(?<=[./#$_:])|(?=\()|(?<=[a-z])(?=[A-Z])/).flatMap(word => [word, document.createElement('wbr')]));
  }
}

const withoutPackage = name => name.replace(/^([a-z_]\w*\.)+(?=[A-Z])/, '');

function fill(parent, textsBySelector) {
  for (const [selector, text] of Object.entries(textsBySelector)) {
    write(parent.querySelector(selector), text);
  }
}

const copyOf = templateId => document.importNode(byId(templateId).content.firstElementChild, true);

// Keeps one copy of a template for each item, and draws the item into it.
function drawEach(parent, templateId, items, draw) {
  [...parent.children].slice(items.length).forEach(copy => copy.remove());
  items.forEach((item, i) => draw(parent.children[i] ?? parent.appendChild(copyOf(templateId)), item, i));
}
