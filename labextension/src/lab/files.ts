/** Opening a file that an agent has named. */

import { Notification } from '@jupyterlab/apputils';
import type { CodeEditor } from '@jupyterlab/codeeditor';
import type { IDocumentWidget } from '@jupyterlab/docregistry';
import type { Widget } from '@lumino/widgets';

import type { FilePlace } from '../views/paths';
import type { Context } from './context';

const NOTICE_MS = 6000;

type Opened = IDocumentWidget<Widget & { editor?: CodeEditor.IEditor }> | undefined;

export async function openFile(
  { store, commands }: Context,
  sessionId: string,
  { path: named, line }: FilePlace
): Promise<void> {
  try {
    const { path } = await store.rest.findFile(sessionId, named);
    const opened: Opened = await commands.execute('docmanager:open', { path });
    await opened?.revealed;
    const editor = opened?.content.editor;
    if (editor && line) {
      editor.setCursorPosition({ line: Math.min(line, editor.lineCount) - 1, column: 0 });
    }
  } catch (error) {
    Notification.error((error as Error).message, { autoClose: NOTICE_MS });
  }
}
