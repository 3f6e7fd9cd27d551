import React, { useEffect, useState } from 'react';

import type { Store } from '../api';
import { Icon, IconButton } from '../views/chat/Icon';
import { saved } from '../views/chat/saved';
import { useWatched } from '../views/chat/watched';
import { ResumeAll, SessionList } from '../views/sessions';
import { subscription } from './push';
import { go } from './route';
import { Screen } from './Screen';
import { useUnread } from './unread';

const showNotifications = () => go({ view: 'notifications' });

export function Home({ store }: { store: Store }): JSX.Element {
  const isUnread = useUnread(store);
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
      <ResumeAll store={store} />
      <div className="ja-page">
        <SessionList store={store} isUnread={isUnread} onOpen={({ id }) => go({ session: id })} />
      </div>
      <Invitation store={store} />
      <div className="ja-footer">
        <button className="ja-button ja-primary" onClick={() => go({ view: 'new' })}>
          <Icon name="plus" /> New session
        </button>
      </div>
    </Screen>
  );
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
