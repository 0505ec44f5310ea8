// The brokerage's buttons. The console beside them is the starter's own page.

const REFRESH_MILLIS = 1000;
const LOAD_CALLS = 1000;

const byId = id => document.getElementById(id);
const count = n => n.toLocaleString('en-US');
let trouble = {};

async function request(method, path, patienceMillis = 90_000) {
  const response = await fetch(path, { method, signal: AbortSignal.timeout(patienceMillis) });
  if (!response.ok) {
    const problem = await response.json().catch(() => ({}));
    throw Object.assign(new Error(problem.detail ?? `HTTP ${response.status}`), { status: response.status });
  }
  return response.status === 204 ? undefined : response.json();
}

function say(text, kind = '') {
  byId('message').textContent = text;
  byId('message').className = kind;
}

// Runs what a button does, and shows the sentence that it returns. Here a timeout is the point, and not a fault.
async function act(action, whereToLook = 'The console shows which limit it was.') {
  const began = performance.now();
  say('Waiting…');
  try {
    say(await action());
  } catch (error) {
    if (error.status === 503) {
      say(`Stopped by a limit, as intended: HTTP 503 after ${count(Math.round(performance.now() - began))} ms. ${whereToLook}`, 'stopped');
    } else {
      say(error.status ? error.message : 'That request got no answer.', 'bad');
    }
  }
  await refresh();
}

const onClick = (button, action, whereToLook) => button.addEventListener('click', () => act(action, whereToLook));

function newRow(id) {
  const row = byId('order').content.firstElementChild.cloneNode(true);
  row.id = `order-${id}`;
  const onLock = 'Nothing was written. H2 cannot cancel a wait for a row, so it answers late; PostgreSQL stops at the limit.';
  onClick(row.querySelector('.confirm'), async () => {
    await request('POST', `orders/${id}/confirm`);
    return `Confirmed order ${id}, and cancelled its timer in the same transaction.`;
  }, onLock);
  onClick(row.querySelector('.extend'), async () => {
    await request('POST', `orders/${id}/extend`);
    return `Extended order ${id}: its hold starts again, and its timer has moved.`;
  }, onLock);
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

function drawOrders(orders) {
  const list = byId('orders');
  const rows = orders.map(order => {
    const row = byId(`order-${order.id}`) ?? newRow(order.id);
    const secondsLeft = Math.max(0, Math.ceil((Date.parse(order.heldUntil) - Date.now()) / 1000));
    row.querySelector('.what').textContent = `#${order.id}: ${count(order.quantity)} ${order.symbol} at ${order.price.toFixed(2)}`;
    row.querySelector('.status').textContent = order.status === 'HELD' ? `held for ${secondsLeft} s` : order.status.toLowerCase();
    row.querySelector('.lock').textContent = trouble.lockedOrder === order.id ? 'Unlock its row' : 'Lock its row';
    row.querySelector('.row').hidden = order.status !== 'HELD';
    return row;
  });
  // Replacing the rows takes the keyboard's focus from them, so it is done only for a new order.
  if (rows.length !== list.children.length || rows.some((row, i) => row !== list.children[i])) {
    list.replaceChildren(...rows);
  }
}

async function refresh() {
  try {
    const [orders, now] = await Promise.all([request('GET', 'orders', 5000), request('GET', 'demo/trouble', 5000)]);
    trouble = now;
    byId('hang').checked = trouble.supplierHanging;
    drawOrders(orders);
    byId('offline').hidden = true;
  } catch {
    byId('offline').hidden = false;
  }
}

async function keepRefreshing() {
  await refresh();
  setTimeout(() => requestAnimationFrame(keepRefreshing), REFRESH_MILLIS);
}

byId('place').addEventListener('submit', event => {
  event.preventDefault();
  act(async () => {
    const order = await request('POST', `orders?${new URLSearchParams(new FormData(event.target))}`);
    return `Placed order ${order.id} at the better price of two venues. Confirm it before its timer expires it.`;
  }, 'No order was stored. Open QuoteService.quote in the console to see where it waited.');
});

onClick(byId('hang'), async () => {
  trouble = await request('PUT', `demo/trouble/supplier?hanging=${byId('hang').checked}`);
  return trouble.supplierHanging ? 'The supplier now takes a minute to answer. Try to place an order.' : 'The supplier answers again.';
});
onClick(byId('slow-call'), async () => {
  await request('GET', 'quotes/ACME?delayMillis=30000');
  return 'The slow call was not stopped: its limit is report-only, or longer than 30 s.';
}, 'The supplier would have taken 30 s. See QuoteService.quote in the console.');
onClick(byId('fallback'), async () => {
  const quote = await request('GET', 'quotes/ACME/or-last-close');
  return quote.stale
    ? `The supplier was too slow, so the fallback answered: ACME closed at ${quote.price}.`
    : `ACME is at ${quote.price}. Make the supplier hang, and a fallback answers instead.`;
});
onClick(byId('load'), async () => {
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
  () => 'Armed a 5 s timer. It moves to a finer level when its slot comes up.');
onWheelClick('arm-many', 'POST', 'demo/timers?count=100000&delayMillis=60000',
  armed => `Armed ${count(armed.count)} timers in ${count(armed.tookMillis)} ms, due over the next minute.`);
onWheelClick('arm-coarse', 'POST', 'demo/timers?count=1000&delayMillis=120000&precision=COARSE',
  armed => `Armed ${count(armed.count)} coarse timers, due over the next two minutes.`);
onWheelClick('read-clock', 'GET', 'demo/clock',
  reading => `The lowres clock says ${reading.time}. Its context shows when its cache was last filled.`);
onWheelClick('restart', 'POST', 'demo/restart',
  () => 'Restarted the loops. Each context has a new generation, and has kept its timers.');

keepRefreshing();
