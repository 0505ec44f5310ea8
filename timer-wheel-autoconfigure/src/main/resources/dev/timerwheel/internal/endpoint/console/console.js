// Keeps the page up to date, and says so when it is not.

const SHORTEST_PAUSE_MILLIS = 500;
const LONGEST_PAUSE_MILLIS = 5000;
const PAUSE_PER_MILLI_OF_WORK = 10;
const RETRY_MILLIS = 1000;
const SLOW_MILLIS = 2000;
const SETTINGS_PAUSE_MILLIS = 15_000;

const timeoutList = new TimeoutList();
let drawnAt;
let settingsDueAt = SETTINGS_PAUSE_MILLIS;

function drawEntry(entry, name, verdict, good, note) {
  writeName(entry.querySelector('.name'), name);
  fill(entry, { '.pill': verdict, '.note': note });
  entry.querySelector('.pill').className = `pill ${good ? 'good' : 'bad'}`;
}

// Spring names the bean of an HTTP interface "group#com.acme.Interface", and that of a Feign client by its class.
function shortName(bean) {
  const [, group, type] = bean.match(/^(?:(.+)#(?=\D))?(.*)$/s);
  return group ? `${withoutPackage(type)} (${group})` : withoutPackage(type);
}

function drawClients(clients) {
  const unreachedFirst = [...clients].sort((a, b) => a.reached - b.reached);
  drawEach(byId('clients'), 'entry', unreachedFirst, (entry, { kind, bean, reached, reason }) => {
    drawEntry(entry, `${kind}: ${shortName(bean)}`, reached ? 'reached' : 'not reached', reached, reason ?? '');
    entry.title = bean;
  });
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

// A restart that no request ran into, as while the tab was hidden, is why this is also done without a failure.
function followSettings() {
  if (performance.now() >= settingsDueAt) {
    settingsDueAt = performance.now() + SETTINGS_PAUSE_MILLIS;
    // The report's own request tells the reader of a failure.
    readSettings().catch(() => {});
  }
}

async function poll() {
  followSettings();
  const began = performance.now();
  const slow = setTimeout(() => drawState('no answer', 'The server is not answering.'), SLOW_MILLIS);
  let pause = RETRY_MILLIS;
  try {
    if (settings.exposed !== 'true') {
      throw new Failure('not exposed', 'This page draws the endpoint timerwheel, which is not exposed. Add timerwheel to management.endpoints.web.exposure.include.');
    }
    draw(await readReport());
    // The more an answer costs the application, the less often it is asked for.
    const earned = PAUSE_PER_MILLI_OF_WORK * (performance.now() - began);
    pause = Math.min(LONGEST_PAUSE_MILLIS, Math.max(SHORTEST_PAUSE_MILLIS, earned));
  } catch (failure) {
    drawState(failure.state ?? 'error', failure.message);
    settingsDueAt = 0;
  }
  clearTimeout(slow);
  // A hidden tab gets no animation frames, and so asks nothing of the server.
  setTimeout(() => requestAnimationFrame(poll), pause);
}

byId('blocked').remove();
poll();
