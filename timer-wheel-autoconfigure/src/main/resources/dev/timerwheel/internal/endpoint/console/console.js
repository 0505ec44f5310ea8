// Keeps the page up to date, and says so when it is not.

const SHORTEST_PAUSE_MILLIS = 500;
const LONGEST_PAUSE_MILLIS = 5000;
const PAUSE_PER_MILLI_OF_WORK = 10;
const RETRY_MILLIS = 1000;
const SLOW_MILLIS = 2000;

const timeoutList = new TimeoutList();
let drawnAt;

function drawEntry(entry, name, verdict, good, note) {
  fill(entry, { '.name': name, '.pill': verdict, '.note': note });
  entry.querySelector('.pill').className = `pill ${good ? 'good' : 'bad'}`;
}

function drawClients(clients) {
  const unreachedFirst = [...clients].sort((a, b) => a.reached - b.reached);
  drawEach(byId('clients'), 'entry', unreachedFirst, (entry, { kind, bean, reached, reason }) =>
    drawEntry(entry, `${kind}: ${bean}`, reached ? 'reached' : 'not reached', reached, reason ?? ''));
  byId('no-clients').hidden = clients.length > 0;
}

function drawState(state, problem = '') {
  write(byId('state'), state);
  byId('state').className = `pill ${state === 'running' ? 'good' : 'bad'}`;
  write(byId('problem'), problem && drawnAt ? `${problem} The figures below are from ${moment(drawnAt)}.` : problem);
  byId('problem').hidden = !problem;
  document.body.classList.toggle('stale', Boolean(problem));
}

function draw(report) {
  write(byId('pending'), count(report.pending));
  timeoutList.update(report.timeouts);
  drawClients(report.clients ?? []);
  drawDurable(report);
  drawContexts(report.contexts);
  document.querySelector('main').hidden = false;
  drawnAt = Date.now();
  drawState(!report.running ? 'stopped' : report.durableError ? 'timers unreadable' : 'running');
}

async function poll() {
  const began = performance.now();
  const slow = setTimeout(() => drawState('no answer', 'The server is not answering.'), SLOW_MILLIS);
  let pause = RETRY_MILLIS;
  try {
    draw(await readReport());
    // The more an answer costs the application, the less often it is asked for.
    const earned = PAUSE_PER_MILLI_OF_WORK * (performance.now() - began);
    pause = Math.min(LONGEST_PAUSE_MILLIS, Math.max(SHORTEST_PAUSE_MILLIS, earned));
  } catch (failure) {
    drawState(failure.state ?? 'error', failure.message);
  }
  clearTimeout(slow);
  // A hidden tab gets no animation frames, and so asks nothing of the server.
  setTimeout(() => requestAnimationFrame(poll), pause);
}

byId('blocked').remove();
if (settings.exposed === 'true') {
  poll();
} else {
  drawState('not exposed', 'This page draws the endpoint timerwheel, which is not exposed. Add timerwheel to management.endpoints.web.exposure.include.');
}
