import React from 'react';
import { createRoot } from 'react-dom/client';

import { connectWhileAttended, reportPresence, Store } from '../api';
import { tendLeftovers } from '../views/leftovers';
import { App } from './App';
import { renewSubscription } from './push';
import { dropToken, go, HOME } from './route';
import { trackUnread } from './unread';

// The time to look at another app and come back, and the time before a phone that lies awake rests.
const PATIENCE = { hiddenSeconds: 5, unattendedSeconds: 300 };

/** iOS lays the keyboard over the page instead of making the page shorter. */
function stayAboveKeyboard(viewport: VisualViewport): void {
  const fit = () => {
    const { style } = document.body;
    const zoomed = viewport.scale > 1.01;
    style.height = zoomed ? '' : `${viewport.height}px`;
    style.top = zoomed ? '' : `${viewport.offsetTop}px`;
    document.body.toggleAttribute('data-keyboard', !zoomed && viewport.height < innerHeight - 100);
  };
  viewport.addEventListener('resize', fit);
  viewport.addEventListener('scroll', fit);
}

/** After a reload with no network, show the sessions as they were, so that one can write on. */
function keepSessionsForOffline(store: Store): void {
  const key = `jupyter-agents:${HOME}:sessions`;
  if (document.body.dataset.shell === 'offline') {
    for (const session of JSON.parse(sessionStorage.getItem(key) ?? '[]')) store.add(session);
  }
  window.addEventListener('pagehide', () =>
    sessionStorage.setItem(key, JSON.stringify([...store.state.sessions.values()]))
  );
}

async function startWorker(store: Store): Promise<void> {
  navigator.serviceWorker.onmessage = ({ data }) => go({ session: data.session ?? undefined });
  await navigator.serviceWorker.register(new URL('sw.js', HOME));
  await renewSubscription(store);
}

dropToken();
const store = new Store({ baseUrl: new URL('..', HOME).href });
keepSessionsForOffline(store);
connectWhileAttended(store, PATIENCE);
reportPresence(store);
trackUnread(store);
tendLeftovers(store);
stayAboveKeyboard(window.visualViewport!);
createRoot(document.getElementById('app')!).render(<App store={store} />);
// Plain http has no service workers.
if ('serviceWorker' in navigator) startWorker(store).catch(console.warn);
