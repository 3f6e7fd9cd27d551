import React, { useEffect, useMemo, useState, type ReactNode } from 'react';

import type { Session, Store } from '../../api';
import { useStore } from '../useStore';
import { describe, folderName, inOrder, timeLeft, tone } from './describe';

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
    return listed ? <p className="ja-sessions-empty">No sessions yet.</p> : null;
  }
  const about = (session: Session) =>
    [
      specs.find(spec => spec.name === session.agent)?.title ?? session.agent,
      (session.provider === 'local' ? '' : `${session.provider}:`) + folderName(session.cwd),
      timeLeft(session, now)
    ]
      .filter(Boolean)
      .join(' · ');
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
            title={[session.title, session.cwd, ...session.warnings].join('\n')}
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
            {session.last_line && <span className="ja-session-line">{session.last_line}</span>}
          </button>
          {actions && <div className="ja-session-actions">{actions(session)}</div>}
        </li>
      ))}
    </ul>
  );
}

function useMinute(): number {
  const [now, setNow] = useState(Date.now);
  useEffect(() => {
    const timer = setInterval(() => setNow(Date.now()), 60_000);
    return () => clearInterval(timer);
  }, []);
  return now;
}
