// Whatever comes from the server reaches the page through textContent, so a name is never read as markup.

const SLOTS = 64;
const POLL_MILLIS = 100;
const RETRY_MILLIS = 1000;
const UNITS = [['d', 86_400_000], ['h', 3_600_000], ['min', 60_000], ['s', 1000]];

const byId = id => document.getElementById(id);
const count = n => n.toLocaleString('en-US');

function duration(millis) {
  const [unit, size] = UNITS.find(([, size]) => millis >= size) ?? ['ms', 1];
  return `${(millis / size).toLocaleString('en-US', { maximumFractionDigits: 1 })} ${unit}`;
}

// Leaving an unchanged text alone keeps the reader's selection.
function write(element, text) {
  if (element.textContent !== text) {
    element.textContent = text;
  }
}

// Keeps one copy of a template for each item, and draws the item into it.
function drawEach(parent, templateId, items, draw) {
  const template = byId(templateId).content.firstElementChild;
  const copies = [...parent.children].filter(child => child.tagName === template.tagName);
  copies.splice(items.length).forEach(copy => copy.remove());
  items.forEach((item, i) => draw(copies[i] ?? parent.appendChild(template.cloneNode(true)), item));
}

function drawLevel(row, level, wheel, next) {
  const [index, granularity, slots, timers] = row.children;
  const now = Math.floor(wheel.elapsedMillis / level.granularityMillis) % SLOTS;
  const nextSlot = next?.precision === wheel.precision && next.level === level.level ? next.slot : -1;
  write(index, `L${level.level}`);
  write(granularity, duration(level.granularityMillis));
  write(timers, level.timers ? count(level.timers) : '');
  slots.ariaLabel = `${level.occupiedSlots.length} of ${SLOTS} slots occupied`;
  for (let i = 0; i < SLOTS; i++) {
    const { classList } = slots.children[i] ?? slots.appendChild(document.createElement('i'));
    classList.toggle('slot', true);
    classList.toggle('lit', level.occupiedSlots.includes(i));
    classList.toggle('now', i === now);
    classList.toggle('next', i === nextSlot);
  }
}

function drawContext(card, context) {
  const { nextExpiry: next, lowres } = context;
  const fill = (selector, text) => write(card.querySelector(selector), text);
  fill('.title', `Context ${context.id}`);
  fill('.thread', context.thread);
  fill('.pending', count(context.pending));
  fill('.generation', count(context.generation));
  fill('.next-expiry', next
    ? `in ${duration(next.inMillis)}, ${next.precision.toLowerCase()} L${next.level} slot ${next.slot}`
    : 'none');
  fill('.lowres', lowres.cached ? `${duration(lowres.ageMillis)} old` : 'empty');
  for (const wheel of context.wheels) {
    const rows = card.querySelector(wheel.precision === 'PRECISE' ? '.precise' : '.coarse');
    drawEach(rows, 'level', wheel.levels, (row, level) => drawLevel(row, level, wheel, next));
  }
}

function drawTimeout(row, timeout) {
  const [oldest] = timeout.oldestOverrunning;
  [
    timeout.name,
    timeout.limitMillis === undefined ? 'none' : duration(timeout.limitMillis),
    timeout.origin ?? '',
    timeout.mode?.toLowerCase() ?? '',
    count(timeout.calls),
    count(timeout.timeouts),
    count(timeout.overrunning),
    oldest ? `${duration(oldest.ageMillis)} on ${oldest.thread ?? 'no thread'}` : '',
  ].forEach((text, i) => write(row.cells[i], text));
  row.cells[5].classList.toggle('bad', timeout.timeouts > 0);
  row.cells[6].classList.toggle('bad', timeout.overrunning > 0);
}

function drawState(state) {
  write(byId('state'), state);
  byId('state').classList.toggle('bad', state !== 'running');
  document.body.classList.toggle('unreachable', state === 'unreachable');
}

function draw(report) {
  drawState(report.running ? 'running' : 'stopped');
  write(byId('pending'), count(report.pending));
  drawEach(byId('contexts'), 'context', report.contexts, drawContext);
  drawEach(byId('timeouts'), 'timeout', report.timeouts, drawTimeout);
}

async function request(method, path) {
  const response = await fetch(path, { method, signal: AbortSignal.timeout(30_000) });
  const body = await response.json().catch(() => ({}));
  if (!response.ok) {
    throw new Error(`HTTP ${response.status}: ${body.detail ?? body.error ?? 'no reason given'}`);
  }
  return body;
}

async function poll() {
  const report = await request('GET', 'actuator/timerwheel').catch(() => null);
  if (report) {
    draw(report);
  } else {
    drawState('unreachable');
  }
  // A hidden tab gets no animation frames, and so asks nothing of the server.
  setTimeout(() => requestAnimationFrame(poll), report ? POLL_MILLIS : RETRY_MILLIS);
}

function onClick(id, method, path, describe) {
  const say = (text, bad) => {
    write(byId('message'), text);
    byId('message').classList.toggle('bad', bad);
  };
  byId(id).addEventListener('click', () => request(method, path).then(
    answer => say(describe(answer), false),
    error => say(error.message, true)));
}

onClick('arm-one', 'POST', 'demo/timers?delayMillis=5000',
  () => 'Armed a 5 s timer. It moves to a finer level when its slot comes up.');
onClick('arm-many', 'POST', 'demo/timers?count=100000&delayMillis=60000',
  armed => `Armed ${count(armed.count)} timers in ${duration(armed.tookMillis)}, due over the next minute.`);
onClick('arm-coarse', 'POST', 'demo/timers?count=1000&delayMillis=120000&precision=COARSE',
  armed => `Armed ${count(armed.count)} coarse timers, due over the next two minutes.`);
onClick('slow-call', 'GET', 'quotes/ACME?delayMillis=30000',
  () => 'The slow call was not stopped: its limit is off.');
onClick('read-clock', 'GET', 'demo/clock',
  reading => `The lowres clock says ${reading.time}. Its context keeps that reading for a moment.`);
onClick('restart', 'POST', 'demo/restart',
  () => 'Restarted the loops. Each context has a new generation, and has kept its timers.');

poll();
