/** States that a person should know of, each with its way out. */

import React, { type ReactNode } from 'react';

import { hasEnded, STOPPED, type Session, type Store } from '../../api';
import { useAction } from '../chat/useAction';
import { useStore } from '../useStore';
import { describe, describeJob } from './describe';
import { useMinute } from './useMinute';

export function Strip({ warning, children }: { warning?: boolean; children: ReactNode }) {
  return (
    <div className="ja-strip" data-warning={warning || undefined} role="status">
      {children}
    </div>
  );
}

/** Why a session is not running, with Resume; its scheduler's job; and its warnings. */
export function SessionNotices({ store, sessionId }: { store: Store; sessionId: string }) {
  const session = useStore(store, state => state.sessions.get(sessionId));
  const listed = useStore(store, state => state.listed);
  const now = useMinute();
  if (!session) return listed ? <Strip>This session no longer exists.</Strip> : null;
  const job = describeJob(session, now);
  return (
    <>
      {session.state !== 'running' && <NotRunning store={store} session={session} />}
      {job && <div className="ja-strip ja-job">{job}</div>}
      {session.warnings.map(warning => (
        <Strip key={warning} warning>
          {warning}
        </Strip>
      ))}
    </>
  );
}

function NotRunning({ store, session }: { store: Store; session: Session }) {
  const resuming = useAction();
  const reason = session.reason === STOPPED ? null : session.reason;
  const resume = () => resuming.run(() => store.rest.resume(session.id));
  return (
    <Strip warning={['interrupted', 'unreachable'].includes(session.state) || !!resuming.error}>
      <span>
        <b>{describe(session)}.</b> {resuming.error ?? reason}
        {session.state === 'unreachable' && session.provider !== 'local' && '\nTrying again…'}
      </span>
      {hasEnded(session) && (
        <button className="ja-strip-button" disabled={resuming.busy} onClick={resume}>
          Resume
        </button>
      )}
    </Strip>
  );
}

/** Resume every interrupted session, one at a time. Those that fail are named in the error. */
export async function resumeAll(store: Store): Promise<void> {
  const failures: string[] = [];
  for (const { id, title } of interrupted(store.state.sessions)) {
    await store.rest
      .resume(id)
      .catch((error: Error) => failures.push(`${title}: ${error.message}`));
  }
  if (failures.length) throw new Error(failures.join('\n'));
}

export function interrupted(sessions: ReadonlyMap<string, Session>): Session[] {
  return [...sessions.values()].filter(session => session.state === 'interrupted');
}

export function ResumeAll({ store }: { store: Store }) {
  const { length } = interrupted(useStore(store, state => state.sessions));
  const resuming = useAction();
  if (!length) return null;
  const count = length === 1 ? '1 session was' : `${length} sessions were`;
  return (
    <Strip warning>
      <span>{resuming.error ?? `${count} interrupted.`}</span>
      <button
        className="ja-strip-button"
        disabled={resuming.busy}
        onClick={() => resuming.run(() => resumeAll(store))}
      >
        Resume all
      </button>
    </Strip>
  );
}
