/** Shows in an open notebook what an agent has done to its file, or asks first. */

import type { DocumentRegistry } from '@jupyterlab/docregistry';
import type { INotebookContent } from '@jupyterlab/nbformat';
import type { INotebookModel, INotebookTracker, NotebookPanel } from '@jupyterlab/notebook';
import type { Contents } from '@jupyterlab/services';
import { ReactWidget } from '@jupyterlab/ui-components';
import type { Widget } from '@lumino/widgets';
import React from 'react';

import type { Store } from '../../api';
import { areAlike, changedCells, clashes, haveIds, merge } from './merge';

const LOOK_MS = 500;

type NotebookContext = DocumentRegistry.IContext<INotebookModel>;

/** Agents' own tools edit notebooks too, so we look at the files, while any agent works. */
export function followNotebooks(
  store: Store,
  tracker: INotebookTracker,
  contents: Contents.IManager
): void {
  const followers = new WeakMap<NotebookContext, Follower>();
  const follow = async ({ context }: NotebookPanel) => {
    await context.ready;
    // With real-time collaboration, the server does this.
    if (!followers.has(context) && !context.model.collaborative) {
      followers.set(context, new Follower(context, contents));
    }
  };
  tracker.forEach(follow);
  tracker.widgetAdded.connect((_, panel) => follow(panel));

  // Changes with all that an agent does, even if it was over between two looks.
  let round = 0;
  let { sessions } = store.state;
  setInterval(() => {
    if (store.state.connection !== 'online') return;
    const working = [...sessions.values()].some(({ status }) => status === 'working');
    if (working || sessions !== store.state.sessions) round++;
    sessions = store.state.sessions;
    tracker.forEach(panel => {
      if (panel.isVisible) void followers.get(panel.context)?.look(round, panel);
    });
  }, LOOK_MS);
}

class Follower {
  /** The file, as Lab last read or wrote it. */
  private saved: INotebookContent;
  /** What the last save set out to write. Lab tells of no end if the user cancels it. */
  private saving?: INotebookContent;
  private hasWritten = false;
  /** The file as it is now, while the user has not decided. */
  private offered?: { file: Contents.IModel; bar?: Widget };
  private round = 0;
  private looking = false;

  constructor(
    private readonly context: NotebookContext,
    private readonly contents: Contents.IManager
  ) {
    this.saved = this.asLoaded();
    context.saveState.connect((_, state) => {
      this.saving = state === 'started' ? this.open.toJSON() : undefined;
      this.hasWritten = false;
    });
    contents.fileChanged.connect(this.noteWrite, this);
    context.disposed.connect(() => contents.fileChanged.disconnect(this.noteWrite, this));
    context.fileChanged.connect(() => {
      // A save that meets a changed file can end in reading it instead.
      this.saved = (this.hasWritten && this.saving) || this.asLoaded();
      this.withdraw();
    });
  }

  async look(round: number, panel: NotebookPanel): Promise<void> {
    if (round === this.round || this.looking) return;
    const { path, contentsModel: known } = this.context;
    this.looking = true;
    try {
      const { last_modified } = await this.contents.get(path, { content: false });
      if (last_modified !== (this.offered?.file ?? known)?.last_modified) {
        const file = await this.contents.get(path, { type: 'notebook', content: true, hash: true });
        const overtaken = known?.last_modified !== this.context.contentsModel?.last_modified;
        if (overtaken || panel.isDisposed) return;
        this.consider(file, panel);
      }
    } catch (error) {
      console.warn(`${path} could not be read again:`, error);
    } finally {
      this.looking = false;
    }
    this.round = round;
  }

  private get open() {
    return this.context.model.sharedModel;
  }

  private noteWrite(_: unknown, { type, newValue }: Contents.IChangedArgs): void {
    if (type === 'save' && newValue?.path === this.context.path) this.hasWritten = true;
  }

  private asLoaded(): INotebookContent {
    const content = this.open.toJSON();
    // Lab gives an empty notebook one cell, which the file does not have.
    const isEmpty = content.cells.length === 1 && !content.cells[0]!.source;
    return isEmpty ? { ...content, cells: [] } : content;
  }

  private consider(file: Contents.IModel, panel: NotebookPanel): void {
    this.withdraw();
    if (!haveIds(this.saved, this.open.toJSON(), file.content)) return this.reload(file);
    const changed = changedCells(this.saved.cells, file.content.cells);
    const take = () => merge(this.open, this.saved, file.content);
    // A kernel's start alone marks a notebook as dirty.
    const unsaved =
      this.context.model.dirty && changedCells(this.saved.cells, this.asLoaded().cells).size;
    if (!unsaved || !changed.size) return this.settle(file, take);

    const bar = new Bar(
      () => [changed.size, clashes(this.open, this.saved.cells, changed)],
      takes => this.settle(file, takes ? take : undefined)
    );
    this.context.model.contentChanged.connect(bar.update, bar);
    panel.contentHeader.addWidget(bar);
    this.offered = { file, bar };
  }

  /** Take the whole file if that loses nothing. If it would, Lab asks at the next save. */
  private reload(file: Contents.IModel): void {
    const { model } = this.context;
    const runs = this.open.cells.some(
      cell => 'executionState' in cell && cell.executionState === 'running'
    );
    if (runs || (model.dirty && !areAlike(this.saved, this.asLoaded()))) this.offered = { file };
    else this.settle(file, () => model.fromJSON(file.content));
  }

  private settle(file: Contents.IModel, take?: () => void): void {
    const { context } = this;
    const { dirty } = context.model;
    this.withdraw();
    this.saving = undefined;
    take?.();
    context.model.dirty = dirty;
    // The public way to say that the file is known, `revert`, would end the running cell's output
    // and drop unsaved work. Should this one go, Lab asks about the file at the next save.
    (context as { _updateContentsModel?(file: Contents.IModel): void })._updateContentsModel?.(
      file
    );
    this.saved = file.content;
  }

  private withdraw(): void {
    this.offered?.bar?.dispose();
    this.offered = undefined;
  }
}

/** Not a dialog, which would take the next key that the user types for an answer. */
class Bar extends ReactWidget {
  constructor(
    private readonly count: () => [changed: number, clashing: number],
    private readonly decide: (takes: boolean) => void
  ) {
    super();
    this.addClass('ja-lab-offer');
  }

  render(): JSX.Element {
    const [changed, clashing] = this.count();
    const cells = (count: number) => `${count} ${count === 1 ? 'cell' : 'cells'}`;
    return (
      <>
        <span role="alert">
          The file has changes in {cells(changed)}, and you have unsaved work.{' '}
          {clashing ? (
            <strong>They would replace your edits in {cells(clashing)}.</strong>
          ) : (
            'Your edits would stay.'
          )}
        </span>
        <button className="ja-button" onClick={() => this.decide(false)}>
          Keep my version
        </button>
        <button className="ja-button ja-primary" onClick={() => this.decide(true)}>
          Apply changes
        </button>
      </>
    );
  }
}
