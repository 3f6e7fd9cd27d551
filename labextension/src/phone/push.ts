/** This device's Web Push subscription. */
import type { Store } from '../api';

export interface TestResult {
  sent: number;
  errors: string[];
}

/** Why this device cannot be notified, and what to do about it. */
export function obstacle(): string | null {
  if (!window.isSecureContext) {
    return 'Browsers allow notifications only on https addresses. Open this page through one.';
  }
  // Only Apple's mobile browsers have this property.
  if ('standalone' in navigator && !navigator.standalone && !('PushManager' in window)) {
    return 'On an iPhone or iPad, first add this page to the Home Screen: tap Share, then “Add to Home Screen”, and open it from there.';
  }
  if (!('PushManager' in window && 'serviceWorker' in navigator)) {
    return 'This browser has no push notifications.';
  }
  if (Notification.permission === 'denied') {
    return 'Notifications are blocked for this site. Allow them in the browser’s settings.';
  }
  return null;
}

export async function subscription(): Promise<PushSubscription | null> {
  return obstacle() ? null : (await navigator.serviceWorker.ready).pushManager.getSubscription();
}

export async function subscribe(store: Store): Promise<void> {
  // First of all, since Safari asks only in direct answer to a tap.
  if ((await Notification.requestPermission()) !== 'granted') {
    throw new Error('The browser was not given permission to notify you.');
  }
  await register(store);
}

/** The server may have lost its list or its key, and a browser may change its subscription. */
export async function renewSubscription(store: Store): Promise<void> {
  if (await subscription()) await register(store);
}

export async function unsubscribe(store: Store): Promise<void> {
  const current = await subscription();
  if (!current) return;
  await store.rest.request('POST', '_/push/remove', { endpoint: current.endpoint });
  await current.unsubscribe();
}

export function sendTest(store: Store): Promise<TestResult> {
  return store.rest.request('POST', '_/push/test');
}

/** Whoever has opened a session has seen what its notification says. */
export async function clearNotifications(sessionId: string): Promise<void> {
  if (obstacle()) return;
  const worker = await navigator.serviceWorker.ready;
  for (const shown of await worker.getNotifications({ tag: sessionId })) shown.close();
}

async function register(store: Store): Promise<void> {
  const { key } = await store.rest.request<{ key: string }>('GET', '_/push');
  const bytes = Uint8Array.from(atob(key.replace(/-/g, '+').replace(/_/g, '/')), char =>
    char.charCodeAt(0)
  );
  const old = await subscription();
  const oldKey = old?.options.applicationServerKey;
  if (oldKey && `${new Uint8Array(oldKey)}` !== `${bytes}`) await old.unsubscribe();
  const { pushManager } = await navigator.serviceWorker.ready;
  const made = await pushManager.subscribe({ userVisibleOnly: true, applicationServerKey: bytes });
  await store.rest.request('POST', '_/push', made.toJSON()).catch(async error => {
    // Otherwise the page would say that notifications are on.
    if (!old) await made.unsubscribe();
    throw error;
  });
}
