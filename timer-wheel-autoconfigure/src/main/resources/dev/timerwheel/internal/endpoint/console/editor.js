// The form that changes one limit. It follows the server until the reader touches it, and then keeps what they typed.

class Editor {
  #form;
  #timeout;
  #touched = false;
  #sending = false;

  constructor(form) {
    this.#form = form;
    form.hidden = !writable;
    form.addEventListener('input', () => { this.#touched = true; });
    form.addEventListener('submit', event => {
      event.preventDefault();
      this.#apply();
    });
    form.elements.suggest.addEventListener('click', () => {
      this.#touched = true;
      form.elements.limit.value = typed(this.#timeout.suggestedLimitMillis);
      form.elements.limit.focus();
    });
    form.elements.undo.addEventListener('click', () => {
      // This button is about to go, and would take the keyboard's place on the page with it.
      form.elements.apply.focus();
      this.#send(() => dropOverride(this.#timeout.name), 'Undone. The configured limit holds again.');
    });
  }

  follow(timeout) {
    this.#timeout = timeout;
    const { limit, reportOnly, suggest, undo } = this.#form.elements;
    suggest.hidden = timeout.suggestedLimitMillis === undefined;
    undo.hidden = timeout.origin !== 'endpoint';
    if (!this.#touched) {
      // A template's limit is only that of its latest call, so applying it to all of them has to be asked for.
      const text = [undefined, 'template'].includes(timeout.origin) ? '' : typed(timeout.limitMillis);
      if (limit.value !== text) {
        limit.value = text;
      }
      reportOnly.checked = timeout.reportOnly;
    }
  }

  #apply() {
    const { limit, reportOnly, ttl } = this.#form.elements;
    const change = { limit: limit.value.trim() || undefined, reportOnly: reportOnly.checked, ttl: ttl.value || undefined };
    this.#send(() => override(this.#timeout.name, change), 'Applied to the calls that start from now on, on this instance.');
  }

  async #send(request, success) {
    if (this.#sending) {
      return;
    }
    this.#sending = true;
    this.#say('Sending…', false);
    try {
      await request();
      this.#touched = false;
      this.#say(success, false);
    } catch (failure) {
      // Without an answer, the change may have arrived all the same.
      this.#say(failure.status ? `Not changed. ${failure.message}` : 'No answer came. Check the limit above before you try again.', true);
    } finally {
      this.#sending = false;
    }
  }

  #say(text, bad) {
    write(this.#form.elements.outcome, text);
    this.#form.elements.outcome.classList.toggle('bad', bad);
  }
}

// A limit as the endpoint reads it.
function typed(millis) {
  if (millis === undefined) {
    return 'none';
  }
  return millis % 1000 === 0 ? `${millis / 1000}s` : `${millis}ms`;
}
