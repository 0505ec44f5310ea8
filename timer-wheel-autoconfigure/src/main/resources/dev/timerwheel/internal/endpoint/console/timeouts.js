// The list of timeouts, worst first.

const ROWS_AT_A_TIME = 25;
const DETAILS_AT_A_TIME = 4;
const SAMPLES_FOR_A_SUGGESTION = 1000;
const ORIGINS = { annotation: 'its annotation', property: 'a property' };

const overLimit = timeout => timeout.timeouts + timeout.exceeded;

// Compared from the left: calls in trouble now, then in the last minutes, then ever, then closeness to the limit.
function badness(timeout) {
  const { latency, limitMillis = Infinity } = timeout;
  const ever = overLimit(timeout) / Math.max(1, timeout.calls);
  return [shareInTrouble(timeout, STEPS_OF_NOW), shareInTrouble(timeout), ever, (latency?.p99Millis ?? 0) / limitMillis];
}

// The server sends them by name, and equals stay in that order.
function worstFirst(timeouts) {
  return timeouts
    .map(timeout => ({ timeout, rank: badness(timeout) }))
    .sort((a, b) => b.rank.map((value, i) => value - a.rank[i]).find(Boolean) ?? 0)
    .map(({ timeout }) => timeout);
}

class TimeoutRow {
  element = copyOf('timeout');
  askedAt = 0;
  #editor;
  #timeout;
  #recent = [];
  #overLimitWhenRead = 0;
  #reading = false;

  constructor(onChanged) {
    this.#editor = new Editor(this.element.querySelector('form'), onChanged);
  }

  draw(timeout) {
    this.#timeout = timeout;
    const { limitMillis, suggestedLimitMillis, configured } = timeout;
    writeName(this.element.querySelector('.name'), timeout.name);
    fill(this.element, {
      '.overloaded': describeOverload(timeout),
      '.firing': describeFiring(timeout),
      '.overrunning': timeout.overrunning ? `${count(timeout.overrunning)} overrunning` : '',
      '.report-only': timeout.reportOnly ? 'report-only' : '',
      '.changed': configured ? `changed until ${describeEnd(timeout)}` : '',
      '.limit': limitMillis !== undefined ? exactly(limitMillis) : variesByCall(timeout) ? 'per call' : 'none',
      '.suggested': suggestedLimitMillis === undefined ? '–' : exactly(suggestedLimitMillis),
      '.calls': count(timeout.calls),
      '.over': count(overLimit(timeout)),
      '.setting': describeSetting(timeout),
      '.counts': describeCounts(timeout),
      '.advice': describeSuggestion(timeout),
    });
    this.element.classList.toggle('failing', timeout.timeouts > 0);
    this.element.classList.toggle('exceeding', timeout.exceeded > 0);
    this.element.classList.toggle('unenforced', timeout.reportOnly);
    drawHistory(this.element.querySelector('.history'), timeout);
    drawLatency(this.element, timeout);
    drawEach(this.element.querySelector('.overruns'), 'overrun', timeout.oldestOverrunning, (line, call) =>
      write(line, `Still running after ${duration(call.ageMillis)}${call.thread ? `, on ${call.thread}` : ''}`));
    this.#editor.follow(timeout);
    this.#drawRecent();
  }

  // The line under the name grows and shrinks with the trouble, which would move all that is below it.
  holdHeight(held) {
    const status = this.element.querySelector('.status');
    if (held !== Boolean(status.style.height)) {
      status.style.height = held ? `${status.getBoundingClientRect().height}px` : '';
    }
  }

  get wantsDetails() {
    return !this.#reading && (this.element.open || overLimit(this.#timeout) !== this.#overLimitWhenRead);
  }

  async readDetails() {
    this.#reading = true;
    this.askedAt = performance.now();
    try {
      const details = await readTimeout(this.#timeout.name);
      this.#recent = details.recentTimeouts;
      this.#overLimitWhenRead = overLimit(details);
      this.#drawRecent();
    } catch (failure) {
      fill(this.element, { '.no-recent': failure.message });
    } finally {
      this.#reading = false;
    }
  }

  #drawRecent() {
    const [last] = this.#recent;
    // Few timeouts of an outage have their stack taken, and the server keeps the latest that has.
    const sampled = this.#recent.find(recent => recent.stoppedAt);
    const frame = sampled?.waitingOn === last?.waitingOn && sampled?.stoppedAt[0];
    fill(this.element, {
      '.last': last ? `Last at ${moment(last.time)}, ${describeTimeout(last, this.#timeout.name)}${frame ? `, in ${withoutPackage(frame)}` : ''}` : '',
      '.no-recent': last ? (sampled ? '' : 'No stack was taken. A future or a stream occupies no thread, and so has none.')
        : overLimit(this.#timeout) > 0 ? '' : 'No call has gone over this limit.',
    });
    const sampledFirst = sampled ? [sampled, ...this.#recent.filter(recent => recent !== sampled)] : this.#recent;
    drawEach(this.element.querySelector('.recent'), 'recent-timeout', this.element.open ? sampledFirst : [],
      (item, recent) => drawRecentTimeout(item, recent, this.#timeout.name));
  }
}

function describeFiring(timeout) {
  const { calls, overLimit } = lately(timeout, STEPS_OF_NOW);
  const what = timeout.reportOnly ? 'over its limit' : 'timing out';
  return overLimit ? `${what} since ${moment(timeout.history.overLimitSince)}, now ${portion(overLimit, calls)}` : '';
}

function describeOverload(timeout) {
  const { calls, refused } = lately(timeout, STEPS_OF_NOW);
  return timeout.overloaded ? `overloaded since ${moment(timeout.overloadedSince)}${refused ? `, ${portion(refused, calls)} refused` : ''}` : '';
}

function describeSetting(timeout) {
  const { origin, mode, configured } = timeout;
  const source = ({ origin }) => (origin in ORIGINS ? ` by ${ORIGINS[origin]}` : '');
  const inMode = mode ? `, in the mode ${mode}` : '';
  if (configured) {
    return `Changed to ${describeLimit(timeout)}, until ${describeEnd(timeout)}${inMode}. Configured${source(configured)}: ${describeLimit(configured)}.`;
  }
  return variesByCall({ origin }) ? `Each call brings its own limit${inMode}.` : `Set${source(timeout)}${inMode}.`;
}

function describeCounts({ timeouts, exceeded, refused, inFlight, reportOnly }) {
  return [
    `${plural(timeouts, 'call')} timed out.`,
    exceeded && `${count(exceeded)} went over the limit while it was report-only.`,
    refused && `${count(refused)} ${reportOnly ? 'would have been ' : ''}refused for overload.`,
    inFlight && `${count(inFlight)} in flight.`,
  ].filter(Boolean).join(' ');
}

function describeSuggestion({ suggestedLimitMillis, latency }) {
  if (suggestedLimitMillis !== undefined) {
    return `The suggestion, ${exactly(suggestedLimitMillis)}, is 1.5 times p99.9 of ${plural(latency.samples, 'call')}.`;
  }
  const samples = latency?.samples ?? 0;
  return samples < SAMPLES_FOR_A_SUGGESTION
    ? `A suggestion needs ${count(SAMPLES_FOR_A_SUGGESTION)} calls in ten minutes; so far ${count(samples)}.`
    : 'No suggestion: too many calls timed out to tell how long they need. Make the limit report-only to find out.';
}

function describeTimeout({ elapsedMillis, limitMillis, limitedBy, reportOnly, waitingOn, spentMillis }, name) {
  const [cause, millis] = Object.entries(spentMillis).find(([, spent]) => spent * 2 > limitMillis) ?? [];
  return [
    reportOnly ? `not stopped (report-only), took ${duration(elapsedMillis)}` : `after ${duration(elapsedMillis)}`,
    limitedBy !== name && `by the limit of ${limitedBy}`,
    // What it got to last need not be what took its time.
    cause && cause !== waitingOn && `${duration(millis)} of it ${cause === 'queue' ? 'queued before it began' : `spent on ${cause}`}`,
    waitingOn && `waiting on ${waitingOn}`,
  ].filter(Boolean).join(', ');
}

// Every limit is drawn at the same place, so that rows compare at a glance. What lies far beyond it is cut off.
function drawLatency(row, { latency, limitMillis, suggestedLimitMillis }) {
  const measured = latency?.samples > 0;
  const fullMillis = limitMillis ? limitMillis / 0.7 : Math.max(1, latency?.maxMillis ?? 0, suggestedLimitMillis ?? 0);
  const marks = {
    '.p50': latency?.p50Millis,
    '.p99': latency?.p99Millis,
    '.p999': latency?.p999Millis,
    '.max': latency?.maxMillis,
    '.limit-mark': limitMillis,
    '.suggestion-mark': suggestedLimitMillis,
  };
  for (const [selector, millis] of Object.entries(marks)) {
    const mark = row.querySelector(selector);
    mark.hidden = millis === undefined;
    mark.style.width = `${100 * Math.min(1, (millis ?? 0) / fullMillis)}%`;
  }
  fill(row, {
    '.percentiles': measured
      ? `p50 ${duration(latency.p50Millis)} · p99 ${duration(latency.p99Millis)} · p99.9 ${duration(latency.p999Millis)} · max ${duration(latency.maxMillis)}`
      : 'no calls lately',
  });
}

function drawRecentTimeout(item, recent, name) {
  fill(item, {
    time: moment(recent.time),
    '.what': describeTimeout(recent, name),
    '.effect': recent.mayHaveTakenEffect && !recent.reportOnly ? 'may have taken effect' : '',
    '.trace': recent.traceId ? `trace ${recent.traceId}` : '',
  });
  writeName(item.querySelector('.frames'), (recent.stoppedAt ?? []).join('\n'));
  const waits = Object.entries(recent.spentMillis);
  const rest = recent.elapsedMillis - waits.reduce((sum, [, millis]) => sum + millis, 0);
  const shares = waits.length > 0 && rest > 0 ? [...waits, ['elsewhere', rest]] : waits;
  const colour = i => (i < waits.length ? `var(--share-${i % 4})` : 'var(--now)');
  drawEach(item.querySelector('.split'), 'share', shares, (bar, [, millis], i) => {
    bar.style.flexGrow = millis;
    bar.style.background = colour(i);
  });
  drawEach(item.querySelector('.spent'), 'spent', shares, (label, [client, millis], i) => {
    label.firstElementChild.style.background = colour(i);
    write(label.lastElementChild, `${client} ${duration(millis)}`);
  });
}

class TimeoutList {
  #timeouts = [];
  #rows = new Map();
  #room = ROWS_AT_A_TIME;

  constructor() {
    byId('filter').addEventListener('input', () => this.#draw());
    byId('more').addEventListener('click', () => {
      this.#room *= 2;
      this.#draw();
    });
    // A toggle does not bubble.
    byId('timeouts').addEventListener('toggle', () => this.#draw(), { capture: true });
  }

  // While a row is open the order and the heights stand still, so that no form moves from under the reader's hand.
  get #held() {
    return [...this.#rows.values()].some(row => row.element.open);
  }

  update(timeouts) {
    const places = new Map(this.#held ? this.#timeouts.map(({ name }, place) => [name, place]) : []);
    const placeOf = ({ name }) => places.get(name) ?? places.size;
    this.#timeouts = worstFirst(timeouts).sort((a, b) => placeOf(a) - placeOf(b));
    this.#draw();
  }

  #replace = changed => this.update(this.#timeouts.map(timeout => (timeout.name === changed.name ? changed : timeout)));

  #draw() {
    const wanted = byId('filter').value.trim().toLowerCase();
    const matching = this.#timeouts.filter(({ name }) => name.toLowerCase().includes(wanted));
    const shown = matching.slice(0, this.#room);
    this.#rows = new Map(shown.map(({ name }) => [name, this.#rows.get(name) ?? new TimeoutRow(this.#replace)]));
    const rows = [...this.#rows.values()];
    const held = this.#held;
    rows.filter(row => row.element.isConnected).forEach(row => row.holdHeight(held));
    shown.forEach((timeout, i) => rows[i].draw(timeout));

    arrange(byId('timeouts'), rows.map(row => row.element));
    byId('read-only').hidden = isWritable();
    write(byId('order'), held ? 'The order is held while a row is open.' : 'Worst first. Open a row for more.');
    write(byId('shown'), this.#describe(shown, matching));
    byId('more').hidden = shown.length === matching.length;

    rows.filter(row => row.wantsDetails)
      .sort((a, b) => a.askedAt - b.askedAt)
      .slice(0, DETAILS_AT_A_TIME)
      .forEach(row => row.readDetails());
  }

  #describe(shown, matching) {
    if (this.#timeouts.length === 0) {
      return 'No limits yet. Put @WheelTimeout on a method, or set timer-wheel.web.limit.';
    }
    if (matching.length === 0) {
      return 'No name matches the filter.';
    }
    return shown.length < matching.length ? `The worst ${count(shown.length)} of ${count(matching.length)}.` : '';
  }
}

// Moving an element takes the focus from it, so the others are moved around the one that has it.
function arrange(parent, elements) {
  const wanted = new Set(elements);
  [...parent.children].filter(child => !wanted.has(child)).forEach(child => child.remove());
  elements.forEach((element, i) => {
    if (element.contains(document.activeElement)) {
      while (parent.children[i] !== element) {
        parent.append(parent.children[i]);
      }
    } else if (parent.children[i] !== element) {
      parent.insertBefore(element, parent.children[i] ?? null);
    }
  });
}
