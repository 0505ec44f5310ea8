// The card of durable timers. The counts come with the report; a name's timers come from the endpoint durabletimers.

const LONG_RUN_MILLIS = 60_000;
const SHORTEST_LISTING_PAUSE_MILLIS = 2000;
const MOST_LISTED = 100;

const durableRows = new Map();

function drawDurable({ durable = [], durableError = '' }) {
  write(byId('durable-error'), durableError);
  byId('durable-error').hidden = !durableError;
  byId('durable-card').hidden = durable.length === 0 && !durableError;
  byId('durable').hidden = Boolean(durableError);
  if (durableError) {
    return;
  }
  for (const [name, row] of durableRows) {
    if (!durable.some(entry => entry.name === name)) {
      row.element.remove();
      durableRows.delete(name);
    }
  }
  durable.forEach((entry, i) => {
    if (!durableRows.has(entry.name)) {
      durableRows.set(entry.name, new DurableRow(entry.name));
      byId('durable').insertBefore(durableRows.get(entry.name).element, byId('durable').children[i] ?? null);
    }
    durableRows.get(entry.name).draw(entry);
  });
}

class DurableRow {
  element = copyOf('durable-name');
  #name;
  #form = this.element.querySelector('form');
  #key = '';
  #listings = 0;
  #listAgainAt = 0;

  constructor(name) {
    this.#name = name;
    this.element.addEventListener('toggle', () => this.#list());
    this.#form.addEventListener('submit', event => {
      event.preventDefault();
      this.#key = this.#form.elements.key.value;
      this.#list();
    });
    this.#form.elements.failing.addEventListener('click', () =>
      this.#send('POST', {}, { failing: true }, ({ due }) => `${plural(due, 'failing timer')} will run now.`));
    this.element.querySelector('.stored').addEventListener('click', ({ target }) => {
      const key = target.closest('li')?.timerKey;
      if (target.name === 'run') {
        this.#send('POST', {}, { key }, () => `${key} will run now.`);
      } else if (target.name === 'cancel' && confirm(`Cancel the timer ${name} with the key ${key}? It will not fire.`)) {
        this.#send('DELETE', { key }, undefined, ({ running }) =>
          running ? `${key} is running. That run goes on, and nothing follows it.` : `${key} is cancelled.`);
      }
    });
  }

  draw({ name, handled, pending, overdue, failing, running, oldestRunningMillis, nextDue }) {
    const listable = Boolean(settings.durablePath);
    const writable = listable && settings.durableWritable === 'true';
    this.element.querySelector('.off').hidden = listable;
    this.element.querySelector('.on').hidden = !listable;
    this.element.querySelector('.read-only').hidden = writable;
    this.element.classList.toggle('writable', writable);
    const trouble = [
      !handled && 'not handled',
      overdue && `${count(overdue)} overdue`,
      failing && `${count(failing)} failing`,
      oldestRunningMillis >= LONG_RUN_MILLIS && `running for ${duration(oldestRunningMillis)}`,
    ].filter(Boolean).join(', ');
    const note = [
      `${count(pending)} pending${nextDue ? `, the next at ${moment(nextDue)}` : ''}`,
      running && `${count(running)} running, the oldest for ${duration(oldestRunningMillis ?? 0)}`,
      !handled && 'No method of this instance has this name. If it has changed, list it in formerly of @DurableTimer',
    ].filter(Boolean).join('. ');
    drawEntry(this.element.querySelector('summary'), name, trouble || 'on time', !trouble, note);
    this.#form.elements.failing.hidden = !failing;
    if (performance.now() >= this.#listAgainAt) {
      this.#list();
    }
  }

  #url(query) {
    const path = fitsInPath(this.#name) ? this.#name : '-';
    const parameters = new URLSearchParams(path === '-' ? { ...query, named: this.#name } : query);
    return `${urlOfEndpoint(settings.durablePath)}/${path}?${parameters}`;
  }

  async #list() {
    if (!this.element.open || !settings.durablePath) {
      return;
    }
    const listing = ++this.#listings;
    const began = performance.now();
    this.#listAgainAt = Infinity;
    const { timers = [], problem } = await read(this.#url(this.#key ? { key: this.#key } : {}), 'timers')
      .catch(failure => ({ problem: failure.message }));
    if (listing !== this.#listings) {
      return;
    }
    // A listing reads all timers of the name, so a slow one is asked for less often.
    this.#listAgainAt = performance.now() + Math.max(SHORTEST_LISTING_PAUSE_MILLIS, PAUSE_PER_MILLI_OF_WORK * (performance.now() - began));
    const status = this.element.querySelector('.listing');
    const none = this.#key ? 'No timer has this key.' : 'No timer is stored.';
    write(status, problem ?? (timers.length === 0 ? none : timers.length < MOST_LISTED ? '' : `The first ${MOST_LISTED}, failing ones first.`));
    status.classList.toggle('bad', Boolean(problem));
    drawEach(this.element.querySelector('.stored'), 'stored-timer', timers, drawStoredTimer);
  }

  async #send(method, query, body, describe) {
    const { outcome } = this.#form.elements;
    write(outcome, 'Sending…');
    outcome.classList.remove('bad');
    try {
      write(outcome, describe(parsed(await send(method, this.#url(query), body))));
    } catch (failure) {
      // Without an answer from the application or its database, the change may have arrived all the same.
      write(outcome, failure.status < 500 ? `Not changed. ${failure.message}` : `${failure.message} Check the list before you try again.`);
      outcome.classList.add('bad');
    }
    this.#list();
  }
}

function drawStoredTimer(row, { key, state, dueAt, failures, lastError, lastFailedAt }) {
  const failed = failures ? `${plural(failures, 'failure')}${lastFailedAt ? `, the last at ${moment(lastFailedAt)}` : ''}. ` : '';
  const due = state === 'running' ? '' : `${failures ? 'Next try' : 'Due'} at ${moment(dueAt)}.`;
  row.timerKey = key;
  drawEntry(row, key, state, state === 'pending' || state === 'running', failed + due);
  fill(row, { '.frames': lastError ?? '' });
  row.querySelector('[name=run]').disabled = state === 'running';
}
