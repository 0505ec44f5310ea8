// Talks to the endpoint timerwheel.

const PATIENCE_MILLIS = 10_000;
const settings = document.body.dataset;
const isWritable = () => settings.writable === 'true';

let writesDone = 0;

// Taken from this page's own address, so that it holds behind a proxy that adds a prefix.
function urlOfEndpoint(endpointPath) {
  const segments = path => path.split('/').filter(Boolean);
  const own = segments(location.pathname);
  const base = own.slice(0, own.length - segments(settings.consolePath).length);
  return `${location.origin}/${[...base, ...segments(endpointPath)].join('/')}`;
}

const endpointUrl = () => urlOfEndpoint(settings.reportPath);

// A request that failed: a word or two for the header, and a sentence as its message.
class Failure extends Error {
  constructor(state, message, status) {
    super(message);
    this.state = state;
    this.status = status;
  }
}

async function exchange(url, options = {}) {
  let response;
  let text;
  try {
    response = await fetch(url, {
      ...options,
      // Without this header, Spring Security would send the reader to the JSON after the next login.
      headers: { Accept: 'application/json', 'X-Requested-With': 'XMLHttpRequest', ...options.headers },
      cache: 'no-store',
      redirect: 'manual',
      signal: AbortSignal.timeout(PATIENCE_MILLIS),
    });
    text = await response.text();
  } catch (error) {
    if (error.name === 'TimeoutError' || error.name === 'AbortError') {
      throw new Failure('no answer', `The server did not answer within ${duration(PATIENCE_MILLIS)}.`);
    }
    throw new Failure('unreachable', response ? 'The answer was cut off.' : 'The server cannot be reached.');
  }
  if (response.type === 'opaqueredirect' || response.status === 401) {
    throw new Failure('signed out', 'You are not signed in. Reload this page to sign in.', 401);
  }
  if (response.status === 403) {
    throw new Failure('forbidden', 'The server does not allow you this (HTTP 403).', 403);
  }
  if (!response.ok) {
    const body = parsed(text);
    const reason = body?.message || body?.detail || `The server answered HTTP ${response.status}.`;
    throw new Failure('error', reason, response.status);
  }
  return text;
}

function parsed(text) {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

async function read(url, expectedField) {
  const body = parsed(await exchange(url));
  if (body?.[expectedField] === undefined) {
    throw new Failure('error', 'The answer was incomplete, or not from the endpoint timerwheel.');
  }
  return body;
}

// Servers and firewalls refuse or rewrite a path with a slash, a semicolon or a percent sign, even an encoded one.
const fitsInPath = name => /^\w[\w.-]{0,200}$/.test(name);
const urlOf = name => `${endpointUrl()}/${fitsInPath(name) ? name : `-?${new URLSearchParams({ named: name })}`}`;

const readTimeout = name => read(urlOf(name), 'name');

// A report that was on its way during a write may be from before it.
async function readReport() {
  const writesBefore = writesDone;
  const report = await read(endpointUrl(), 'contexts');
  return writesDone === writesBefore ? report : readReport();
}

// Asks for this page again. A restart may have changed what it is allowed, and a login in another tab its token.
async function readSettings() {
  const page = await exchange(location.origin + location.pathname, { headers: { Accept: 'text/html' } });
  Object.assign(settings, new DOMParser().parseFromString(page, 'text/html').body.dataset);
}

async function send(method, url, body) {
  await readSettings();
  const { csrfHeader, csrfToken } = settings;
  const sendWith = token => exchange(url, {
    method,
    headers: { ...(body && { 'Content-Type': 'application/json' }), ...(csrfHeader && { [csrfHeader]: token }) },
    body: body && JSON.stringify(body),
  });
  try {
    return await sendWith(csrfToken);
  } catch (failure) {
    // Set up for a single-page application, Spring Security takes only the cookie's form of the token in a header.
    const cookie = document.cookie.match(/(?:^|; )XSRF-TOKEN=([^;]+)/);
    if (!cookie || ![401, 403].includes(failure.status)) {
      throw failure;
    }
    return await sendWith(cookie[1]);
  } finally {
    writesDone++;
  }
}

const override = (name, change) => fitsInPath(name)
  ? send('POST', urlOf(name), change)
  : send('POST', `${endpointUrl()}/-`, { ...change, named: name });
const dropOverride = name => send('DELETE', urlOf(name));
