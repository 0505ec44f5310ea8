// A name's last minutes: what they say of the present, and their picture.

const STEPS_OF_NOW = 2;
const CHANCE_CALLS = 10;
const LEAST_VISIBLE_SHARE = 0.15;

// Adds up the newest steps. The very newest has only begun.
function lately({ history }, steps = Infinity) {
  const sum = counts => (counts ?? []).slice(-steps).reduce((a, b) => a + b, 0);
  return { calls: sum(history?.calls), overLimit: sum(history?.overLimit), refused: sum(history?.refused) };
}

// The share of calls in trouble. A few good calls are added, so that one timeout of a quiet name ranks below an outage.
function shareInTrouble(timeout, steps) {
  const { calls, overLimit, refused } = lately(timeout, steps);
  return (overLimit + refused + timeout.overrunning) / (calls + timeout.overrunning + CHANCE_CALLS);
}

function portion(part, whole) {
  if (whole < CHANCE_CALLS) {
    return `${part} of ${whole}`;
  }
  return part * 100 < whole ? 'under 1%' : `${Math.floor(100 * part / whole)}%`;
}

// One bar a step, as high as its calls. Of that, the part that went over the limit or was refused is coloured.
function drawHistory(svg, timeout) {
  const { stepMillis = 0, calls = [], overLimit = [], refused = [] } = timeout.history ?? {};
  const most = Math.max(...calls);
  // A single timeout among thousands of calls must still show.
  const height = n => (n ? Math.max(LEAST_VISIBLE_SHARE, n / most) : 0);
  const bars = heightOf => calls.map((_, i) => (heightOf(i) ? `M${i} 1v-${Math.min(1, heightOf(i)).toFixed(2)}h.8V1z` : '')).join('');
  svg.setAttribute('viewBox', `0 0 ${calls.length || 1} 1`);
  svg.querySelector('.all-calls').setAttribute('d', bars(i => height(calls[i])));
  svg.querySelector('.refusals').setAttribute('d', bars(i => (refused[i] ? height(overLimit[i]) + height(refused[i]) : 0)));
  svg.querySelector('.late').setAttribute('d', bars(i => height(overLimit[i])));

  const all = lately(timeout);
  write(svg.querySelector('title'), all.calls
    ? `In the last ${duration(stepMillis * calls.length)}: ${plural(all.calls, 'call')}, ${count(all.overLimit)} over the limit, ${count(all.refused)} refused`
    : 'No calls lately');
}
