/** Shows an agent's request to change or run a cell at that cell, with Allow and Deny. */

import type { Cell } from '@jupyterlab/cells';
import type { Notebook } from '@jupyterlab/notebook';
import React from 'react';
import { createRoot } from 'react-dom/client';

import type { Request, Store } from '../../api';
import { RequestCard } from '../../views/chat';
import { holdScroll } from './scroll';
import type { ShownNotebook } from './shown';

const DOUBLE_CLICK_MS = 500;

interface Card {
  node: HTMLElement;
  remove(): void;
}

export class Cards {
  private readonly cards = new Map<string, Card>();

  constructor(private readonly store: Store) {}

  /** Call this when the requests or the cells may have changed. */
  draw(shown: ShownNotebook[]): void {
    const wanted = new Set<string>();
    for (const [sessionId, requests] of this.store.state.requests) {
      for (const request of requests) {
        const change = request.view?.cells?.[0];
        const panels = shown.find(({ file }) => change && file === change.notebook)?.panels ?? [];
        for (const { id, content } of panels) {
          // A new cell's card stands where the cell will: under the one before it.
          const place = Math.min((change!.number ?? 1) - 2, content.widgets.length - 1);
          const cell = change!.cell
            ? content.widgets.find(({ model }) => model.id === change!.cell)
            : content.widgets[Math.max(place, 0)];
          if (!cell) continue;
          const key = `${id} ${sessionId} ${request.id}`;
          wanted.add(key);
          const card = this.cards.get(key) ?? this.make(content, sessionId, request);
          this.cards.set(key, card);
          if (card.node.parentNode === cell.node) continue;
          holdScroll(content, 'top');
          void attach(card.node, cell, change!.cell ? 'input' : place < 0 ? 'above' : 'below');
        }
      }
    }
    for (const [key, card] of this.cards) {
      if (wanted.has(key)) continue;
      card.remove();
      this.cards.delete(key);
    }
  }

  private make(notebook: Notebook, sessionId: string, request: Request): Card {
    const node = document.createElement('div');
    node.className = 'ja-lab-cell-card';
    node.dataset.agentSession = sessionId;
    // The notebook would move the active cell, and take the focus from the card's field.
    for (const type of ['mousedown', 'focusin', 'dblclick', 'keydown']) {
      node.addEventListener(type, event => event.stopPropagation());
    }
    // The cursor stays in the person's cell when they press a button.
    node.addEventListener('mousedown', event => {
      if (!(event.target as Element).closest('button, .ja-card-actions:disabled')) return;
      event.preventDefault();
      ignoreSecondPress();
    });
    const giveFocusBack = lendFocus(notebook, node);
    const root = createRoot(node);
    root.render(<RequestCard store={this.store} sessionId={sessionId} request={request} />);
    const remove = () => {
      if (!notebook.isDisposed) holdScroll(notebook, 'top');
      if (node.contains(document.activeElement)) giveFocusBack();
      node.dataset.removed = '';
      root.unmount();
      node.remove();
    };
    return { node, remove };
  }
}

/** A card has the focus only for its field. This gives the function that hands it back. */
function lendFocus(notebook: Notebook, card: HTMLElement): () => void {
  let lender: HTMLElement | undefined;
  card.addEventListener('focusin', ({ relatedTarget: from }) => {
    if (from instanceof HTMLElement && !card.contains(from)) lender = from;
  });
  function giveBack(): void {
    const editor = notebook.widgets.find(cell =>
      cell.editor?.host.contains(lender ?? null)
    )?.editor;
    if (editor) editor.focus();
    else if (lender?.isConnected) lender.focus({ preventScroll: true });
    else notebook.activate();
  }
  // The field is disabled while the answer is on its way, and Back removes it.
  card.addEventListener('submit', () => card.contains(document.activeElement) && giveBack());
  card.addEventListener('click', ({ target }) => {
    const isBack = (target as Element).closest('form [type="button"]');
    if (isBack && card.contains(document.activeElement)) giveBack();
  });
  return giveBack;
}

/**
 * The card may be gone before a double-click ends. The press would then fall on a cell and select
 * it, and Lab would take the person's next keys for commands.
 */
function ignoreSecondPress(): void {
  const ignore = (event: MouseEvent) => {
    if (event.detail < 2) return;
    event.preventDefault();
    event.stopPropagation();
    window.addEventListener('dblclick', end => end.stopPropagation(), {
      capture: true,
      signal: AbortSignal.timeout(DOUBLE_CLICK_MS)
    });
  };
  window.addEventListener('mousedown', ignore, { capture: true, once: true });
}

/** A cell that is out of view is a placeholder, whose parts come later. */
async function attach(node: HTMLElement, cell: Cell, where: 'above' | 'input' | 'below') {
  await cell.ready;
  if ('removed' in node.dataset || cell.isDisposed) return;
  const input = cell.node.querySelector(':scope > .jp-Cell-inputWrapper');
  if (where === 'above') cell.node.prepend(node);
  else if (where === 'input' && input) input.after(node);
  else cell.node.append(node);
}
