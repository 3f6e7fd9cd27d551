/** Sessions in words, and in order. */

import { hasEnded, needsYou, STOPPED, type Connection, type Session } from '../../api';

const STATUS = {
  starting: 'Starting',
  idle: 'Idle',
  working: 'Working',
  waiting: 'Needs you',
  unknown: 'Running'
};

export function describe(session: Session): string {
  switch (session.state) {
    case 'running':
      // A plain program is never known to be idle or at work.
      if (!session.capabilities.includes('chat') && !needsYou(session)) return 'Running';
      return STATUS[session.status] ?? 'Running';
    case 'exited':
      if (session.reason === STOPPED) return 'Stopped';
      return session.exit_code ? `Exited (${session.exit_code})` : 'Exited';
    case 'pending':
      return 'Queued';
    case 'interrupted':
      return 'Interrupted';
    default:
      return 'Unreachable';
  }
}

/** What a person should agree to before a session is stopped, if anything. */
export function lossOfStopping({ title, status, background }: Session): string | undefined {
  if (status !== 'working' && !background) return undefined;
  return `“${title}” is at work. Stopping ends that work; the history stays.`;
}

/** What a style sheet colours by. */
export function tone(session: Session): string {
  return session.state === 'running' ? session.status : session.state;
}

/** Those that need you, the live, the ended. Within each the newest is first, so rows stay put. */
export function inOrder(sessions: Iterable<Session>): Session[] {
  const rank = (session: Session) => (needsYou(session) ? 0 : hasEnded(session) ? 2 : 1);
  return [...sessions].sort((a, b) => rank(a) - rank(b) || b.created.localeCompare(a.created));
}

/** A session's folder, after its machine if that is another. */
export function place({ provider, cwd }: Session): string {
  return (provider === 'local' ? '' : `${provider}:`) + folderName(cwd);
}

/** The scheduler's job that a session waits for or runs in, with what remains of its time. */
export function describeJob(session: Session, now: number): string | undefined {
  const { job, job_ends } = session;
  if (!job || hasEnded(session)) return undefined;
  if (session.state === 'pending' || !job_ends) return `Job ${job}`;
  const minutes = Math.max(0, Math.floor((Date.parse(job_ends) - now) / 60_000));
  const hours = minutes < 60 ? '' : `${Math.floor(minutes / 60)} h `;
  return `Job ${job} · ${hours}${minutes % 60} min left`;
}

/** How long ago, in a corner's worth of words. */
export function ago(time: string, now: number): string {
  const minutes = Math.floor((now - Date.parse(time)) / 60_000);
  if (minutes < 1) return 'now';
  if (minutes < 60) return `${minutes} min`;
  return minutes < 48 * 60 ? `${Math.floor(minutes / 60)} h` : `${Math.floor(minutes / 1440)} d`;
}

export function folderName(path: string): string {
  return path.split('/').findLast(Boolean) ?? path;
}

/** What is wrong with the connection, and the way out. */
export const TROUBLES: Partial<
  Record<Connection, { words: string; way: string; reloads?: boolean }>
> = {
  paused: { words: 'Paused while you were away.', way: 'Reconnect' },
  connecting: { words: 'Connecting…', way: 'Reload', reloads: true },
  offline: { words: 'Offline, or the server is down. Trying again…', way: 'Try now' },
  expired: { words: 'Your login has expired.', way: 'Log in', reloads: true },
  stopped: { words: 'Your server has stopped.', way: 'Start it', reloads: true }
};

/** For a place that has no button, and keeps quiet while a connection is first made. */
export function describeTrouble(connection: Connection): string | undefined {
  const trouble = TROUBLES[connection];
  if (!trouble || connection === 'connecting') return undefined;
  return trouble.reloads ? `${trouble.words} Reload the page.` : trouble.words;
}
