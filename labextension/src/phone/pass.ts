/**
 * The server's last word on who holds the browser. With no network, the page shows what it has kept
 * only if it has one. It is in a cache, since the service worker has to remove it too.
 */
export const passesOf = (scope: string): string => `pass ${scope}`;
