/** "Open on Phone". The code holds only an address: the phone logs in by itself. */

import { Dialog, showDialog } from '@jupyterlab/apputils';
import React from 'react';
import { encode } from 'uqr';

import type { Session, Store } from '../api';

const LOOPBACK = /^(localhost|.*\.localhost|127\.[\d.]+|0\.0\.0\.0|\[::1?\])$/;

export async function showPhoneDialog(store: Store, session?: Session): Promise<void> {
  const url = new URL(`agents/${session?.id ?? ''}`, store.rest.baseUrl);
  url.username = url.password = '';
  const link = (
    <a href={url.href} target="_blank" rel="noreferrer">
      {url.href}
    </a>
  );
  const body = LOOPBACK.test(url.hostname) ? (
    <div className="ja-lab-phone">
      <p>
        A phone cannot reach {link}, as that address means “this computer”. To get one that it can:
      </p>
      <ul>
        <li>Use a JupyterHub, and open this dialog there.</li>
        <li>
          Or put this server behind HTTPS on a private network, for example with{' '}
          <code>tailscale serve {url.port || 80}</code>. Start Jupyter with{' '}
          <code>--ServerApp.allow_remote_access=True</code>, and open Lab at the new address.
        </li>
      </ul>
      <p>
        The phone logs in as any browser does. <code>jupyter server password</code> sets a password,
        which is easier to type than a token.
      </p>
    </div>
  ) : (
    <div className="ja-lab-phone">
      <QrCode text={url.href} />
      <p>{link}</p>
      <p>Scan this with your phone, and log in there. The code holds no token.</p>
      {url.protocol === 'http:' && <p>Notifications need HTTPS, which this address lacks.</p>}
    </div>
  );
  await showDialog({
    title: 'Open on Phone',
    body,
    buttons: [Dialog.okButton({ label: 'Close' })]
  });
}

/** Black on white in any theme, as not every scanner reads the inverse. */
function QrCode({ text }: { text: string }): JSX.Element {
  const { data, size } = encode(text, { ecc: 'M', border: 4 });
  const squares = data.flatMap((row, y) =>
    row.map((dark, x) => (dark ? `M${x} ${y}h1v1h-1z` : ''))
  );
  return (
    <svg
      viewBox={`0 0 ${size} ${size}`}
      shapeRendering="crispEdges"
      role="img"
      aria-label="QR code"
    >
      <rect width={size} height={size} fill="#fff" />
      <path d={squares.join('')} fill="#000" />
    </svg>
  );
}
