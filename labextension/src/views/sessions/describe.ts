/** Sessions in words. */

import { hasEnded, isSilent, needsYou, type Connection, type Session } from '../../api';
import { onOwnClock } from '../times';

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
      if (isSilent(session)) return 'Not answering';
      // A plain program is never known to be idle or at work.
      if (!session.capabilities.includes('chat') && !needsYou(session)) return 'Running';
      if (session.status === 'idle' && session.cause === 'folder_gone') return 'Folder gone';
      if (session.status === 'idle' && session.waiting_for?.length) {
        const waits = session.asleep ? 'Asleep, waiting' : 'Waiting';
        return `${waits} for ${onOwnClock(session.waiting_for.join(', '))}`;
      }
      // An idle agent gives a reason only if its turn failed.
      if (session.status === 'idle' && session.reason) return 'Turn failed';
      if (session.status === 'idle' && session.left_running) return 'Running code';
      if (session.asleep) return 'Asleep';
      return STATUS[session.status] ?? 'Running';
    case 'exited':
      if (session.cause === 'stopped') return 'Stopped';
      if (session.cause === 'folder_gone') return 'Folder gone';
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
  if (describe(session) === 'Turn failed') return 'failed';
  if (isSilent(session)) return 'unreachable';
  if (session.state === 'running' && session.asleep) return 'asleep';
  return session.state === 'running' ? session.status : session.state;
}

/** A folder of a session, after its machine if that is another. */
export function folderOf({ provider, cwd }: Session, folder = cwd): string {
  return (provider === 'local' ? '' : `${provider}:`) + folder;
}

/** The same in short. */
export function place(session: Session): string {
  return folderOf(session, baseName(session.cwd));
}

/** A sentence for each setting that keeps its old value until the turn ends. */
export function describePending(session: Session): string[] {
  return (['permission_mode', 'model', 'effort'] as const).flatMap(name => {
    const next = session[`pending_${name}`];
    const still = `The ${name.replace('_', ' ')} is still ${session[name] ?? 'the default'}.`;
    return next ? [`${still} It becomes ${next} when the turn ends.`] : [];
  });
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

export function baseName(path: string): string {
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

// A reload would lose what is not saved in Lab's notebooks.
const ADVICE: Partial<Record<Connection, string>> = {
  expired: 'Keep this tab open: it reconnects once you log in.',
  stopped: 'Keep this tab open: it reconnects once the server starts.'
};

/** For a place that has no button, and keeps quiet while a connection is first made. */
export function describeTrouble(connection: Connection): string | undefined {
  const trouble = TROUBLES[connection];
  if (!trouble || connection === 'connecting') return undefined;
  const advice = ADVICE[connection];
  return advice ? `${trouble.words} ${advice}` : trouble.words;
}
