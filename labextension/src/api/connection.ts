/**
 * The page's connection to its server, as a state machine with no side effects.
 *
 * A browser hides why a socket failed, so after a failure a plain request, the probe, finds out.
 * The socket is opened again only when the probe has got through.
 */

export type Connection =
  | 'paused' // by this page, while nobody looks at it
  | 'connecting'
  | 'online'
  | 'offline'
  | 'expired' // the login
  | 'stopped'; // the server

/** What a probe found. */
export type Finding = 'reachable' | 'unreachable' | 'logged-out' | 'no-server';

export type Happening =
  | Finding
  | 'pause'
  | 'resume' // The person is back, or the wait before the next try is over.
  | 'ready' // The socket has listed the sessions.
  | 'dropped' // The socket was lost, or could not be opened.
  | 'doubt'; // A call failed in a way that the connection would explain.

/** `close` ends the socket, the probe and the wait. `wait` leads to `resume`. */
export type Effect = 'open' | 'close' | 'probe' | 'wait';

export type Step = readonly [Connection, ...Effect[]];
type Row = Partial<Record<Happening, Step>>;

const UNLESS_PAUSED: Row = {
  pause: ['paused', 'close'],
  unreachable: ['offline', 'close', 'wait'],
  'logged-out': ['expired', 'close', 'wait'],
  'no-server': ['stopped', 'close', 'wait']
};

const TABLE: Record<Connection, Row> = {
  paused: { resume: ['connecting', 'open'] },
  connecting: {
    ...UNLESS_PAUSED,
    ready: ['online'],
    dropped: ['offline', 'close', 'probe'],
    doubt: ['connecting', 'probe']
  },
  online: { ...UNLESS_PAUSED, dropped: ['offline', 'close', 'wait'], doubt: ['online', 'probe'] },
  offline: {
    ...UNLESS_PAUSED,
    resume: ['offline', 'probe'],
    reachable: ['offline', 'open'],
    ready: ['online'],
    dropped: ['offline', 'close', 'wait']
  },
  expired: { ...UNLESS_PAUSED, resume: ['expired', 'probe'], reachable: ['connecting', 'open'] },
  stopped: { ...UNLESS_PAUSED, resume: ['stopped', 'probe'], reachable: ['connecting', 'open'] }
};

/** The next state, and what to do on the way there. */
export function step(state: Connection, happening: Happening): Step {
  return TABLE[state][happening] ?? [state];
}

/** The statuses that blame the way to the server, and not the call. 0 is no answer at all. */
const FINDINGS: Record<number, Finding> = {
  0: 'unreachable',
  401: 'logged-out',
  403: 'logged-out',
  424: 'no-server',
  502: 'no-server',
  503: 'no-server',
  504: 'unreachable'
};

export function blamesConnection(status: number): boolean {
  return status in FINDINGS;
}

/**
 * What the answer to a probe means. A hub redirects all that is meant for a stopped server, and
 * says so only to someone who is logged in. Anyone else is led on to a login page, which answers
 * 200, or lies on another site and so gives no answer that a page may read.
 */
export function interpret(status: number, redirected: boolean): Finding {
  if (redirected) return FINDINGS[status] === 'no-server' ? 'no-server' : 'logged-out';
  return status === 200 ? 'reachable' : (FINDINGS[status] ?? 'unreachable');
}

/** The hub's page that starts a server, from the address to which it has redirected the probe. */
export function spawnUrlOf(redirected: string): string | undefined {
  const parts = /^(.*?\/hub)\/user\/(.+)\/api\/agents\//.exec(redirected);
  return parts ? `${parts[1]}/spawn/${parts[2]}` : undefined;
}
