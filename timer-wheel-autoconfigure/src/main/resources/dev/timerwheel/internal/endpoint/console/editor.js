// The form that changes one limit. Each field follows the server until the reader touches it, and then keeps their choice.

const USUAL_TTL = '30m';

class Editor {
  #form;
  #onChanged;
  #timeout;
  #touched = new Set();
  #sending = false;
  #confirmed; // the state that the form's message tells of, if it tells of one

  constructor(form, onChanged) {
    this.#form = form;
    this.#onChanged = onChanged;
    form.addEventListener('input', ({ target }) => this.#touched.add(target.name));
    form.elements.ttl.addEventListener('change', () => this.#touched.add('ttl'));
    form.addEventListener('submit', event => {
      event.preventDefault();
      this.#send(() => this.#apply());
    });
    form.elements.suggest.addEventListener('click', () => {
      this.#touched.add('limit');
      form.elements.limit.value = exactly(this.#timeout.suggestedLimitMillis);
      form.elements.limit.focus();
    });
    form.elements.undo.addEventListener('click', () => {
      // This button is about to go, and would take the keyboard's place on the page with it.
      form.elements.apply.focus();
      this.#send(() => dropOverride(this.#timeout.name));
    });
  }

  follow(timeout) {
    this.#timeout = timeout;
    const { configured, overrideEndsAt } = timeout;
    const { limit, reportOnly, ttl, suggest, undo } = this.#form.elements;
    this.#form.hidden = !isWritable();
    suggest.hidden = timeout.suggestedLimitMillis === undefined;
    undo.hidden = !configured;
    write(undo, configured ? `Undo: back to ${describeLimit(configured)}` : '');

    const sameEnd = ttl.querySelector('[value=same]');
    sameEnd.hidden = sameEnd.disabled = !overrideEndsAt;
    write(sameEnd, overrideEndsAt ? `until ${moment(overrideEndsAt)}` : '');
    if (!this.#touched.has('ttl') || (sameEnd.selected && sameEnd.hidden)) {
      setValue(ttl, overrideEndsAt ? 'same' : configured ? '' : USUAL_TTL);
    }
    if (!this.#touched.has('limit')) {
      setValue(limit, limitToEdit(timeout));
    }
    if (!this.#touched.has('reportOnly')) {
      reportOnly.checked = timeout.reportOnly;
    }
    if (this.#confirmed !== undefined && this.#confirmed !== stateOf(timeout)) {
      this.#say('');
    }
  }

  async #apply() {
    const { name } = this.#timeout;
    const { limit, reportOnly, ttl } = this.#form.elements;
    const change = { limit: forTheEndpoint(limit.value), reportOnly: reportOnly.checked, ttl: ttl.value || undefined };
    // Sent without a limit, a change would quietly bring the configured one back.
    if (!change.limit && (limitToEdit(this.#timeout) || change.reportOnly === this.#timeout.reportOnly && !this.#timeout.configured)) {
      throw new Failure('error', 'Type a limit such as 750 ms, or none to lift it.', 400);
    }
    if (change.ttl === 'same') {
      // The server counts what is left, since its clock need not agree with the browser's.
      const { overrideRemainingMillis } = await readTimeout(name);
      if (!overrideRemainingMillis) {
        throw new Failure('error', 'The earlier change has just ended. Choose how long this one is to hold.', 409);
      }
      change.ttl = `${overrideRemainingMillis}ms`;
    }
    return override(name, change);
  }

  async #send(request) {
    if (this.#sending) {
      return;
    }
    this.#sending = true;
    this.#say('Sending…');
    try {
      const timeout = parsed(await request());
      this.#touched.clear();
      this.#onChanged(timeout);
      this.#say(timeout.configured
        ? `Applied on this instance: ${describeLimit(timeout)}, until ${describeEnd(timeout)}.`
        : `Undone. Back to ${describeLimit(timeout)}.`);
      this.#confirmed = stateOf(timeout);
    } catch (failure) {
      // Without an answer, the change may have arrived all the same.
      this.#say(failure.status ? `Not changed. ${failure.message}` : 'No answer came. Check the limit before you try again.', true);
    } finally {
      this.#sending = false;
    }
  }

  #say(text, bad = false) {
    this.#confirmed = undefined;
    write(this.#form.elements.outcome, text);
    this.#form.elements.outcome.classList.toggle('bad', bad);
  }
}

// Setting a field's value moves the cursor, and closes a list that is open.
function setValue(field, value) {
  if (field.value !== value) {
    field.value = value;
  }
}

// A template's calls bring their own limits, as do requests with a budget in a header.
const variesByCall = ({ origin, configured, overrideSetsLimit }) =>
  !overrideSetsLimit && [undefined, 'template'].includes(configured ? configured.origin : origin);

const describeEnd = ({ overrideEndsAt }) => (overrideEndsAt ? moment(overrideEndsAt) : 'undone');

function describeLimit(setting) {
  const limit = variesByCall(setting) ? "each call's own limit" : setting.limitMillis === undefined ? 'no limit' : exactly(setting.limitMillis);
  return setting.reportOnly ? `${limit}, report-only` : limit;
}

const stateOf = timeout => (timeout.configured ? `${describeLimit(timeout)} ${timeout.overrideEndsAt}` : 'as configured');

// Where each call brings its own limit, one limit for all of them has to be asked for.
function limitToEdit(timeout) {
  return variesByCall(timeout) ? '' : timeout.limitMillis === undefined ? 'none' : exactly(timeout.limitMillis);
}

// Reads a duration as this page prints it. Anything else is for the server to judge: 1,5 s may mean one and a half
// seconds, and 1.000 ms a thousand milliseconds.
function forTheEndpoint(text) {
  const [, whole, fraction = '', unit = 'ms'] = text.trim().toLowerCase().match(/^([1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.(\d{1,3}))?\s*(ms|s|min|h|d)?$/) ?? [];
  const size = new Map(UNITS).get(unit) ?? (fraction ? NaN : 1);
  const millis = Number(whole?.replaceAll(',', '') + fraction) * size / 10 ** fraction.length;
  return Number.isSafeInteger(millis) && millis > 0 ? `${millis}ms` : text.trim() || undefined;
}
