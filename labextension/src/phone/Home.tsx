import React, { useEffect, useState } from 'react';

import type { Store } from '../api';
import { Icon, IconButton } from '../views/chat/Icon';
import { saved } from '../views/chat/saved';
import { useWatched } from '../views/chat/watched';
import { ResumeAll, SessionList } from '../views/sessions';
import { ago } from '../views/sessions/describe';
import { useMinute } from '../views/sessions/useMinute';
import { useStore } from '../views/useStore';
import { waitingSessions } from './alerts';
import { lastListOf } from './lastList';
import { subscription } from './push';
import { go, SERVER } from './route';
import { Screen, useTrouble } from './Screen';
import { useUnread } from './unread';
import { Unsent } from './Unsent';
import { whoCanLogOut } from './visitor';

const showNotifications = () => go({ view: 'notifications' });

export function Home({ store }: { store: Store }): JSX.Element {
  const isUnread = useUnread(store);
  const recalled = useStore(store, state => !state.listed && state.sessions.size > 0);
  const stale = Boolean(useTrouble(store)) || recalled;
  return (
    <Screen
      store={store}
      title="Agents"
      lead={<img className="ja-logo" src="icon.svg" alt="" />}
      actions={
        <>
          <IconButton icon="search" label="Search" onClick={() => go({ view: 'search' })} />
          <IconButton icon="bell" label="Notifications" onClick={showNotifications} />
        </>
      }
    >
      {!stale && <ResumeAll store={store} />}
      <div className="ja-page" data-stale={stale || undefined}>
        {!stale && <ToInbox store={store} />}
        <Unsent store={store} all={stale} />
        {stale && <Age store={store} />}
        <SessionList store={store} isUnread={isUnread} onOpen={({ id }) => go({ session: id })} />
        {!stale && <LogOut />}
      </div>
      {!stale && <Invitation store={store} />}
      <div className="ja-footer">
        <button className="ja-button ja-primary" onClick={() => go({ view: 'new' })}>
          <Icon name="plus" /> New session
        </button>
      </div>
    </Screen>
  );
}

function ToInbox({ store }: { store: Store }): JSX.Element | null {
  const count = useStore(store, state => waitingSessions(state).length);
  if (!count) return null;
  return (
    <button className="ja-to-inbox" onClick={() => go({ view: 'inbox' })}>
      <b>{count}</b> <span>{count === 1 ? 'session needs you' : 'sessions need you'}</span>
      <Icon name="chevron" />
    </button>
  );
}

/** An app on the Home Screen has no address bar, and so no other way to the hub's own link. */
function LogOut(): JSX.Element | null {
  const name = whoCanLogOut();
  if (!name) return null;
  return (
    <p className="ja-footnote ja-login">
      Logged in as {name}. <a href={`${SERVER.baseUrl}logout`}>Log out</a>
    </p>
  );
}

function Age({ store }: { store: Store }): JSX.Element | null {
  const list = useWatched(lastListOf(store));
  const now = useMinute();
  if (!list?.sessions.length) return null;
  const age = ago(list.time, now);
  return <h2 className="ja-section">Not current · as of {age === 'now' ? 'a moment' : age} ago</h2>;
}

function Invitation({ store }: { store: Store }): JSX.Element | null {
  const declined = saved(store, 'declined-notifications', false);
  const [subscribed, setSubscribed] = useState(true);
  useEffect(() => void subscription().then(current => setSubscribed(Boolean(current))), []);
  if (useWatched(declined) || subscribed) return null;
  return (
    <div className="ja-banner ja-invitation">
      <p>Get a buzz when an agent needs you.</p>
      <button className="ja-link" onClick={showNotifications}>
        Set up
      </button>
      <IconButton icon="close" label="No, thanks" onClick={() => declined.set(true)} />
    </div>
  );
}
