/** Sessions in words, and in order. */

import { hasEnded, needsYou, type Connection, type Session } from '../../api';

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
      return session.exit_code ? `Exited (${session.exit_code})` : 'Exited';
    case 'pending':
      return 'Queued';
    case 'interrupted':
      return 'Interrupted';
    default:
      return 'Unreachable';
  }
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

/** What remains of a scheduler's job. */
export function timeLeft({ state, job_ends }: Session, now: number): string | undefined {
  if (state !== 'running' || !job_ends) return undefined;
  const minutes = Math.max(0, Math.floor((Date.parse(job_ends) - now) / 60_000));
  return `${minutes < 60 ? '' : `${Math.floor(minutes / 60)} h `}${minutes % 60} min left`;
}

export function folderName(path: string): string {
  return path.split('/').findLast(Boolean) ?? path;
}

export const TROUBLE: Partial<Record<Connection, string>> = {
  paused: 'Paused while you were away.',
  offline: 'Offline. Reconnecting…',
  expired: 'Your login has expired. Reload the page.',
  stopped: 'Your server has stopped. Reload the page to start it.'
};
