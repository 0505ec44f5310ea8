// The brokerage's buttons. The console beside them is the starter's own page.

import { count, explain, request } from './requests.js';

const REFRESH_MILLIS = 1000;
const DOUBLE_CLICK_MILLIS = 500;
const LOAD_CALLS = 1000;
const PAGE_OF_ORDERS = 10;
const FLOOD_OUTCOMES = { answered: 'answered in time', refused: 'refused at once', failed: 'timed out' };

const byId = id => document.getElementById(id);
const pause = millis => new Promise(resolve => setTimeout(resolve, millis));
const messageOf = control => control.closest('section').querySelector('.message');
let trouble = {};
let ordersWanted = PAGE_OF_ORDERS;
const latestAction = new Map(); // by the message that it may write

// Runs what a control does, and shows the sentence that it returns in the control's section.
async function act(control, action, causeOf) {
  const message = messageOf(control);
  latestAction.set(message, action);
  const say = (text, kind = '') => {
    if (latestAction.get(message) === action) {
      message.textContent = text;
      message.className = `message ${kind}`.trim();
    }
  };
  const sentAt = Date.now();
  say('Waiting…');
  say(...await action(say).then(text => [text], error => explain(error, sentAt, causeOf)));
  refresh();
}

// A button rests until its answer has come, and for as long as a double click takes, since answers are quicker than that.
// It is not disabled, which would take the keyboard's focus from it.
async function press(button, action, causeOf) {
  if (button.getAttribute('aria-disabled') !== 'true') {
    button.setAttribute('aria-disabled', 'true');
    await Promise.all([act(button, action, causeOf), pause(DOUBLE_CLICK_MILLIS)]);
    // The answer may be just off the screen. A visitor who has scrolled away from the button is left alone.
    const { top, bottom } = button.getBoundingClientRect();
    if (bottom > 0 && top < innerHeight) {
      messageOf(button).scrollIntoView({ block: 'nearest' });
    }
    button.removeAttribute('aria-disabled');
  }
}

function onClick(button, action, causeOf) {
  button.addEventListener('click', event => {
    // The first click of a double click may have moved another order's button under the pointer.
    if (event.detail !== 2) {
      press(button, action, causeOf);
    }
  });
}

const slowSupplier = waitingOn => waitingOn === 'http' && 'The supplier was too slow, so the calls to it were cancelled.';

function newRow(id) {
  const row = byId('order').content.firstElementChild.cloneNode(true);
  row.id = `order-${id}`;
  const lockedRow = waitingOn => waitingOn === 'jdbc' && trouble.lockedOrder === id && 'It was waiting for the locked row.';
  onClick(row.querySelector('.confirm'), async () => {
    await request('POST', `orders/${id}/confirm`);
    return `Confirmed order ${id}, and cancelled its timer in the same transaction.`;
  }, lockedRow);
  onClick(row.querySelector('.extend'), async () => {
    await request('POST', `orders/${id}/extend`);
    return `Extended order ${id}: its hold starts again, and its timer has moved.`;
  }, lockedRow);
  onClick(row.querySelector('.lock'), async () => {
    if (trouble.lockedOrder === id) {
      trouble = await request('DELETE', 'demo/trouble/lock');
      return `The row of order ${id} is free again.`;
    }
    trouble = await request('PUT', `demo/trouble/lock/${id}`);
    return `Another transaction holds the row of order ${id}, for up to a minute. Now try to confirm it.`;
  });
  return row;
}

function statusOf(order, secondsLeft, locked) {
  if (order.status !== 'HELD') {
    return order.status.toLowerCase();
  }
  if (secondsLeft > 0) {
    return `held for ${secondsLeft} s${locked ? ', row locked' : ''}`;
  }
  return locked
    ? 'Its time is up, but its timer cannot expire it while its row is locked.'
    : 'Its time is up. Its timer expires it at its next try.';
}

function drawOrders(orders) {
  const list = byId('orders');
  const rows = orders.map(order => {
    const row = byId(`order-${order.id}`) ?? newRow(order.id);
    const secondsLeft = Math.ceil((Date.parse(order.heldUntil) - Date.now()) / 1000);
    const locked = trouble.lockedOrder === order.id;
    const open = order.status === 'HELD' && secondsLeft > 0;
    row.querySelector('.what').textContent = `#${order.id}: ${count(order.quantity)} ${order.symbol} at ${order.price.toFixed(2)}`;
    row.querySelector('.status').textContent = statusOf(order, secondsLeft, locked);
    row.querySelector('.lock').textContent = locked ? 'Unlock its row' : 'Lock its row';
    row.querySelector('.confirm').hidden = !open;
    row.querySelector('.extend').hidden = !open;
    row.querySelector('.row').hidden = !open && !locked;
    return row;
  });
  // Replacing the rows takes the keyboard's focus from them, so it is done only for a new order.
  if (rows.length !== list.children.length || rows.some((row, i) => row !== list.children[i])) {
    list.replaceChildren(...rows);
  }
  byId('older').hidden = orders.length < ordersWanted;
}

const totalOf = outcome => trouble.flood.seconds.reduce((sum, second) => sum + second[outcome], 0);

function drawFlood({ seconds, roomPerSecond }) {
  const chart = byId('flood-chart');
  const most = Math.max(roomPerSecond, ...seconds.map(second => second.offered));
  const bars = chart.querySelector('.bars');
  bars.style.setProperty('--room', `${100 * roomPerSecond / most}%`);
  bars.replaceChildren(...seconds.map(second => {
    const bar = document.createElement('div');
    for (const outcome of Object.keys(FLOOD_OUTCOMES)) {
      const part = bar.appendChild(document.createElement('span'));
      part.className = outcome;
      part.style.height = `${100 * second[outcome] / most}%`;
    }
    return bar;
  }));
  for (const [outcome, words] of Object.entries(FLOOD_OUTCOMES)) {
    chart.querySelector(`figcaption .${outcome}`).textContent = `${count(totalOf(outcome))} ${words}`;
  }
  chart.hidden = seconds.length === 0;
}

async function refresh() {
  const sentAt = Date.now();
  try {
    trouble = await request('GET', 'demo/trouble', 10_000);
    byId('hang').checked = trouble.supplierHanging;
    drawFlood(trouble.flood);
    drawOrders(await request('GET', `orders?latest=${ordersWanted}`, 10_000));
    byId('offline').hidden = true;
  } catch (error) {
    const [reason] = await explain(error, sentAt);
    byId('offline').textContent = `This list is out of date. ${reason}`;
    byId('offline').hidden = false;
  }
}

async function keepRefreshing() {
  await refresh();
  setTimeout(() => requestAnimationFrame(keepRefreshing), REFRESH_MILLIS);
}

onClick(byId('slow-call'), async () => {
  await request('GET', 'quotes/ACME?delayMillis=30000');
  return 'The slow call was not stopped: its limit is report-only, or longer than 30 s.';
}, slowSupplier);
onClick(byId('fallback'), async () => {
  const quote = await request('GET', 'quotes/ACME/or-last-close?delayMillis=30000');
  return quote.stale
    ? `The supplier was too slow, so the fallback answered: ACME closed at ${quote.price.toFixed(2)}.`
    : 'The fallback was not needed: the limit is report-only, or longer than 30 s.';
}, slowSupplier);

byId('place').addEventListener('submit', event => {
  event.preventDefault();
  press(event.target.querySelector('button'), async () => {
    const order = await request('POST', `orders?${new URLSearchParams(new FormData(event.target))}`);
    return `Placed order ${order.id} at the better price of two venues. Confirm it before its timer expires it.`;
  }, waitingOn => trouble.supplierHanging && slowSupplier(waitingOn));
});
byId('hang').addEventListener('change', () => act(byId('hang'), async () => {
  trouble = await request('PUT', `demo/trouble/supplier?hanging=${byId('hang').checked}`);
  return trouble.supplierHanging ? 'The supplier now takes a minute to answer. Try to place an order.' : 'The supplier answers again.';
}));
byId('older').addEventListener('click', () => {
  ordersWanted += PAGE_OF_ORDERS;
  refresh();
});

onClick(byId('flood'), async say => {
  trouble = await request('PUT', 'demo/trouble/flood');
  say(`Flooding for ${trouble.flood.seconds.length} s. Watch the green bars, or place an order meanwhile.`);
  while (trouble.flood.running) {
    drawFlood(trouble.flood);
    await pause(REFRESH_MILLIS / 2);
    trouble = await request('GET', 'demo/trouble');
  }
  const totals = Object.entries(FLOOD_OUTCOMES).map(([outcome, words]) => `${count(totalOf(outcome))} ${words}`);
  return `The flood is over: ${totals.join(', ')}. In the console its name is valuations.`;
});

onClick(byId('load'), async say => {
  for (let done = 0; done < LOAD_CALLS; done++) {
    if (done % 100 === 0) {
      say(`Listed the orders ${count(done)} times…`);
    }
    await request('GET', 'orders');
  }
  return 'Done. Open OrderService.latest in the console, fill in its suggestion, and enforce it.';
});

// The wheels are at the foot of the console, where a visitor would miss what these buttons do.
function onWheelClick(id, method, path, describe) {
  onClick(byId(id), async () => {
    const answer = await request(method, path);
    const frame = byId('console').contentWindow;
    frame.scrollTo({ top: frame.document.body.scrollHeight, behavior: 'smooth' });
    return describe(answer);
  });
}

onWheelClick('arm-one', 'POST', 'demo/timers?delayMillis=5000',
  () => 'Armed a 5 s timer. It moves to a finer ring when its slot comes up.');
onWheelClick('arm-many', 'POST', 'demo/timers?count=100000&delayMillis=60000',
  armed => `Armed ${count(armed.count)} timers in ${count(armed.tookMillis)} ms, due over the next minute.`);
onWheelClick('arm-coarse', 'POST', 'demo/timers?count=1000&delayMillis=120000&precision=COARSE',
  armed => `Armed ${count(armed.count)} coarse timers, due over the next two minutes.`);
onWheelClick('read-clock', 'GET', 'demo/clock',
  reading => `The cached clock says ${reading.time}. The console shows when the cache was last filled.`);
onWheelClick('restart', 'POST', 'demo/restart',
  () => 'Restarted the loops. In the console each has a new generation, and has kept its timers.');

keepRefreshing();
