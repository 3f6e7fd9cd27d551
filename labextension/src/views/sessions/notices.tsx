/** States that a person should know of, each with its way out. */

import React, { useState, type FormEvent, type ReactNode } from 'react';

import { hasEnded, isLive, isSilent, type Session, type Store } from '../../api';
import { useAction } from '../chat/useAction';
import { useStore } from '../useStore';
import { describe, describeJob, describePending } from './describe';
import { VERBATIM } from './fields';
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
      {session.cause === 'folder_gone' ? (
        <FolderGone store={store} session={session} />
      ) : (
        !isLive(session) && <NotRunning store={store} session={session} />
      )}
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
  const reason = session.cause === 'stopped' ? null : session.reason;
  const resume = () =>
    resuming.run(async () => {
      if (isSilent(session)) await store.rest.stop(session.id);
      await store.rest.resume(session.id);
    });
  return (
    <Strip warning={!['exited', 'pending'].includes(session.state) || !!resuming.error}>
      <span>
        <b>{describe(session)}.</b> {resuming.error ?? reason}
        {session.state === 'unreachable' && session.provider !== 'local' && '\nTrying again…'}
      </span>
      {(hasEnded(session) || isSilent(session)) && (
        <button className="ja-strip-button" disabled={resuming.busy} onClick={resume}>
          {hasEnded(session) ? 'Resume' : 'Stop and resume'}
        </button>
      )}
    </Strip>
  );
}

/** Give a session the folder to which its own has moved, and resume it if it has ended. */
async function moveSession(store: Store, id: string, cwd: string): Promise<void> {
  if (hasEnded(await store.rest.change(id, { cwd }))) await store.rest.resume(id);
}

function FolderGone({ store, session }: { store: Store; session: Session }) {
  const [cwd, setCwd] = useState(session.cwd);
  const moving = useAction();
  function submit(event: FormEvent): void {
    event.preventDefault();
    void moving.run(() => moveSession(store, session.id, cwd.trim()));
  }
  return (
    <form className="ja-strip ja-folder-gone" data-warning onSubmit={submit}>
      <span role="status">
        <b>Its folder is gone.</b>{' '}
        {moving.error ?? 'If you have moved or renamed it, say where it is now.'}
      </span>
      <input
        className="ja-input"
        aria-label="New folder"
        required
        value={cwd}
        onChange={event => setCwd(event.currentTarget.value)}
        {...VERBATIM}
      />
      <button className="ja-strip-button" disabled={moving.busy}>
        {hasEnded(session) ? 'Resume there' : 'Use this folder'}
      </button>
    </form>
  );
}

/** Settings that wait for the turn. This is for the views that lack the chat's bar. */
export function PendingSettings({ store, sessionId }: { store: Store; sessionId: string }) {
  const session = useStore(store, state => state.sessions.get(sessionId));
  const forcing = useAction();
  const sentences = session?.state === 'running' ? describePending(session) : [];
  if (!session || !sentences.length) return null;
  const force = () => store.rest.switchMode(sessionId, session.pending_mode ?? session.mode, true);
  return (
    <Strip warning>
      <span>{forcing.error ?? sentences.join(' ')}</span>
      <button
        className="ja-strip-button"
        disabled={forcing.busy}
        onClick={() => void forcing.run(force)}
      >
        Stop the turn
      </button>
    </Strip>
  );
}

export function SettingsMistake({ store }: { store: Store }) {
  const mistake = useStore(store, state => state.settingsError);
  if (!mistake) return null;
  return (
    <Strip warning>
      <span>
        <b>No session can start until the settings are fixed.</b> {mistake}
      </span>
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
