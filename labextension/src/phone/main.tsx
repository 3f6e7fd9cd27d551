import React from 'react';
import { createRoot } from 'react-dom/client';

import { connectWhileAttended, reportPresence, Store } from '../api';
import { tendLeftovers } from '../views/leftovers';
import { followWaiting } from './alerts';
import { App } from './App';
import { sendInBackground } from './background';
import { ignoreSecondTaps } from './doubleTap';
import { keepLastList } from './lastList';
import { Locked } from './Locked';
import { renewSubscription } from './push';
import { bringUp, HOME, SERVER, tidyAddress } from './route';
import { trackUnread } from './unread';
import { findPass, followLogin } from './visitor';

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

function startWorker(): void {
  const { serviceWorker } = navigator;
  serviceWorker.onmessage = ({ data }) => bringUp(data.session ?? undefined);
  serviceWorker.register(new URL('sw.js', HOME)).catch(console.warn);
  // The other views are fetched for offline use once the first screen has served its purpose.
  const keepViews = async () => (await serviceWorker.ready).active?.postMessage('keep views');
  document.addEventListener('click', keepViews, { once: true, capture: true });
  document.addEventListener('visibilitychange', keepViews);
}

async function start(): Promise<void> {
  const pass = await findPass();
  const store = new Store(SERVER, pass?.visitor);
  const root = createRoot(document.getElementById('app')!);
  connectWhileAttended(store, PATIENCE);
  if (!pass) {
    store.onConnection('online', () => location.reload());
    return root.render(<Locked store={store} />);
  }
  followLogin(store, pass, () => root.unmount());
  keepLastList(store);
  reportPresence(store);
  trackUnread(store);
  tendLeftovers(store);
  sendInBackground(store);
  followWaiting(store);
  // An app on the Home Screen is rarely loaded afresh, so each new connection counts as a visit.
  store.onConnection('online', () => void renewSubscription(store).catch(console.warn));
  root.render(<App store={store} />);
}

tidyAddress();
stayAboveKeyboard(window.visualViewport!);
ignoreSecondTaps();
void start();
// Plain http has no service workers.
if ('serviceWorker' in navigator) startWorker();
