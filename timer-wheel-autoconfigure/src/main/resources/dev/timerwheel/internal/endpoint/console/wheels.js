// The drawing of the wheels.

const SLOTS = 64;
const OPEN_AT_FIRST = 2;
const NOTABLE_LAG_MILLIS = 100;

function drawContexts(contexts) {
  drawEach(byId('contexts'), 'context', contexts, (card, context, i) => {
    if (card.dataset.id === undefined) {
      card.dataset.id = context.id;
      card.open = i < OPEN_AT_FIRST;
    }
    drawContext(card, context);
  });
}

function drawContext(card, context) {
  const { nextExpiry: next, lowres } = context;
  fill(card, {
    '.name': `Context ${context.id}`,
    '.thread': context.thread,
    '.lag': context.lagMillis >= NOTABLE_LAG_MILLIS ? `${duration(context.lagMillis)} behind` : '',
    '.pending': count(context.pending),
    '.next-expiry': describeExpiry(next),
    '.next-step': next ? describeStep(next) : '',
    '.generation': count(context.generation),
    '.lowres': lowres.cached ? 'filled' : 'empty',
    '.filled': lowres.filledAgoMillis === undefined ? 'never filled' : `last filled ${duration(lowres.filledAgoMillis)} ago`,
  });
  if (card.open) {
    for (const wheel of context.wheels) {
      const levels = card.querySelector(`.${wheel.precision.toLowerCase()} .levels`);
      drawEach(levels, 'level', wheel.levels, (row, level) => drawLevel(row, level, wheel, next));
    }
  }
}

// A slot that cascades is wider than a tick, so the wheel knows only a span in which its first timer is due.
function describeExpiry(next) {
  if (!next) {
    return 'none';
  }
  return next.cascade ? `in ${duration(next.inMillis)} to ${duration(next.dueWithinMillis)}` : `in ${duration(next.inMillis)}`;
}

function describeStep({ cascade, inMillis, precision, level, slot }) {
  return `${precision.toLowerCase()} L${level} slot ${slot} ${cascade ? `cascades in ${duration(inMillis)}` : 'fires'}`;
}

function drawLevel(row, level, wheel, next) {
  const now = Math.floor(wheel.elapsedMillis / level.granularityMillis) % SLOTS;
  const nextSlot = next?.precision === wheel.precision && next.level === level.level ? next.slot : -1;
  fill(row, {
    '.index': `L${level.level}`,
    '.granularity': duration(level.granularityMillis),
    '.timers': level.timers ? count(level.timers) : '',
  });
  const slots = row.querySelector('.slots');
  slots.setAttribute('aria-label', `${level.occupiedSlots.length} of ${SLOTS} slots occupied`);
  for (let i = 0; i < SLOTS; i++) {
    const { classList } = slots.children[i] ?? slots.appendChild(document.createElement('i'));
    classList.toggle('slot', true);
    classList.toggle('lit', level.occupiedSlots.includes(i));
    classList.toggle('now', i === now);
    classList.toggle('next', i === nextSlot);
  }
}
