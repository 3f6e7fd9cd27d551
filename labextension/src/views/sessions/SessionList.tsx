import React, { useMemo, type ReactNode } from 'react';

import type { Session, Store } from '../../api';
import { useStore } from '../useStore';
import { ago, describe, describeJob, inOrder, place, tone } from './describe';
import { useMinute } from './useMinute';

export interface SessionListProps {
  store: Store;
  onOpen(session: Session): void;
  currentId?: string;
  isUnread?(session: Session): boolean;
  /** Controls at the end of a row. */
  actions?(session: Session): ReactNode;
}

export function SessionList(props: SessionListProps): JSX.Element | null {
  const { store, onOpen, currentId, isUnread, actions } = props;
  const { sessions, specs, listed } = useStore(store, state => state);
  const ordered = useMemo(() => inOrder(sessions.values()), [sessions]);
  const now = useMinute();
  if (!ordered.length) {
    return listed ? (
      <p className="ja-sessions-empty">
        <b>No sessions yet.</b> Agents that you start keep running after you close this page.
      </p>
    ) : null;
  }
  const about = (session: Session) =>
    `${specs.find(spec => spec.name === session.agent)?.title ?? session.agent} · ${place(session)}`;
  const line = ({ state, reason, last_line }: Session) =>
    state === 'pending' || state === 'unreachable' ? reason : last_line;
  return (
    <ul className="ja-sessions" aria-label="Sessions">
      {ordered.map(session => (
        <li
          key={session.id}
          className="ja-session"
          data-session={session.id}
          data-tone={tone(session)}
          data-unread={isUnread?.(session) || undefined}
        >
          <button
            className="ja-session-open"
            aria-current={session.id === currentId}
            title={[session.title, session.cwd, line(session), ...session.warnings]
              .join('\n')
              .trim()}
            onClick={() => onOpen(session)}
          >
            <span className="ja-session-dot" />
            <span className="ja-session-title">{session.title}</span>
            <span className="ja-session-state">
              {isUnread?.(session) && <span className="ja-session-unread">New</span>}
              {session.warnings.length > 0 && (
                <span role="img" aria-label="Has a warning">
                  {'⚠ '}
                </span>
              )}
              {describe(session)}
            </span>
            <span className="ja-session-about">{about(session)}</span>
            <time dateTime={session.last_activity}>{ago(session.last_activity, now)}</time>
            <span className="ja-session-job">{describeJob(session, now)}</span>
            <span className="ja-session-line">{line(session)}</span>
          </button>
          {actions && <div className="ja-session-actions">{actions(session)}</div>}
        </li>
      ))}
    </ul>
  );
}
