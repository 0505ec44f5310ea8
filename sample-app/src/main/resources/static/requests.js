// Calls the brokerage, and finds out why a call failed.

const AWAITED = {
  http: 'the supplier',
  jdbc: 'a query',
  pool: 'a connection from the pool',
  commit: 'the commit',
  queue: 'a server thread',
};

export const count = n => n.toLocaleString('en-US');

// A failure has the status and the fields of the problem that the server sent.
export async function request(method, path, patienceMillis = 90_000) {
  const response = await fetch(path, { method, signal: AbortSignal.timeout(patienceMillis) });
  if (!response.ok) {
    const problem = await response.json().catch(() => ({}));
    throw Object.assign(new Error(problem.detail ?? `The brokerage answered HTTP ${response.status}.`), problem, { status: response.status });
  }
  return response.status === 204 ? undefined : response.json();
}

const ask = path => request('GET', path, 10_000).catch(() => ({}));

// Returns the text to show, and its kind. A timeout is good news only if the call was waiting for trouble that the
// visitor caused: `causeOf` gets what it waited for, and names that trouble if so.
export async function explain(error, sentAt, causeOf = () => undefined) {
  if (!error.status) {
    return ['The brokerage is not answering.', 'bad'];
  }
  if (error.status < 500) {
    return [error.message, 'bad'];
  }
  const database = await ask('demo/database');
  const outage = database.failure && `The database is not answering: ${database.failure}`;
  if (!error.limitName) {
    return [outage || error.message, 'bad'];
  }
  if (error.refused) {
    return [`${outage || ''} Refused at once, because ${error.limitName} is overloaded.`.trim(), 'bad'];
  }
  const { recentTimeouts = [] } = await ask(`actuator/timerwheel/${encodeURIComponent(error.limitName)}`);
  const waitingOn = recentTimeouts.find(timeout => Date.parse(timeout.time) >= sentAt)?.waitingOn;
  const stopped = `Stopped after ${count(error.elapsedMillis)} ms; the limit of ${error.limitName} is ${count(error.limitMillis)} ms.`;
  const effect = error.mayHaveTakenEffect ? 'It may have taken effect, so check before you repeat it.' : 'Nothing was written.';
  if (outage && waitingOn !== 'http') {
    return [`${outage} ${stopped} ${effect}`, 'bad'];
  }
  const cause = causeOf(waitingOn);
  if (!cause) {
    return [`${stopped} ${waitingOn ? `It was waiting for ${AWAITED[waitingOn] ?? waitingOn}.` : 'The console shows where it was.'} ${effect}`, 'bad'];
  }
  const late = waitingOn === 'jdbc' && database.product === 'H2' && error.elapsedMillis > 1.2 * error.limitMillis;
  return [`${stopped} ${cause} ${effect}${late ? ' H2 cannot cancel a wait for a row, so it was late. PostgreSQL stops at the limit.' : ''}`, 'stopped'];
}
