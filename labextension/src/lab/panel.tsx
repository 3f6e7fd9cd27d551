/** One session's tab: its terminal or its chat, under a toolbar. */

import { MainAreaWidget } from '@jupyterlab/apputils';
import {
  closeIcon,
  CommandToolbarButton,
  ReactWidget,
  Toolbar,
  ToolbarButton,
  UseSignal
} from '@jupyterlab/ui-components';
import { Signal } from '@lumino/signaling';
import React, { createRef } from 'react';

import { hasEnded, isLive, needsYou, type Session } from '../api';
import { ChangesView } from '../views/changes';
import { ChatView } from '../views/chat';
import { FileOpener, type OpenFile } from '../views/paths';
import { Navigator, type Navigation } from '../views/turns/turns';
import { PendingSettings, SessionNotices } from '../views/sessions';
import { TerminalView, type TerminalHandle } from '../views/terminal';
import { Command, type Context } from './context';
import { openFile } from './files';
import { agentIcon } from './icons';
import { BoundNotebook, HiddenRequest, Status } from './Status';
import type { IAgentPanel } from './tokens';
import { openWhenReady } from './typeAhead';

export type View = 'terminal' | 'chat' | 'changes';

/** A search's hit: the index of an item, and the words to mark in it. */
export type Found = { index: number; words: string };

export class SessionBody extends ReactWidget {
  private found?: Found;
  private readonly terminal = createRef<TerminalHandle>();
  private readonly openFile: OpenFile = place => void openFile(this.context, this.sessionId, place);
  private readonly navigation: Navigation = {
    openSession: id => void this.context.commands.execute(Command.open, { id, view: 'chat' }),
    openFork: made => {
      const find = async () => ({ id: await made, view: 'chat' as const });
      void openWhenReady(this.context, 'Forking', find, { showsErrors: true });
    },
    showChanges: () => this.showView('changes')
  };
  readonly viewChanged = new Signal<this, void>(this);

  constructor(
    private readonly context: Context,
    readonly sessionId: string,
    private readonly side: boolean,
    private chosen?: View
  ) {
    super();
    this.addClass('ja-lab-body');
  }

  get session(): Session | undefined {
    return this.context.store.state.sessions.get(this.sessionId);
  }

  get hasChat(): boolean {
    return this.session?.capabilities.includes('chat') ?? false;
  }

  /** Until one is chosen, the view that had control when the session was first seen. */
  get view(): View | undefined {
    if (this.session) this.chosen ??= this.session.mode === 'remote' ? 'chat' : 'terminal';
    return this.session && !this.hasChat && this.chosen === 'chat' ? 'terminal' : this.chosen;
  }

  showView(view: View): void {
    this.chosen = view;
    this.found = undefined;
    this.viewChanged.emit();
    this.activate();
  }

  showHit(found: Found): void {
    this.found = found;
    this.update();
  }

  find(): void {
    this.terminal.current?.find();
  }

  /** Whether its view is drawn, and would drop no key. An agent that is starting might. */
  get takesKeys(): boolean {
    if (this.view === 'chat') return !!this.node.querySelector('.ja-chat');
    const { session } = this;
    if (session && isLive(session) && session.status === 'starting') return false;
    return !!this.node.querySelector('.ja-lab-terminal > :not([data-state="connecting"])');
  }

  takeFocus(): void {
    this.onActivateRequest();
    this.passFocusOn();
  }

  protected override onActivateRequest(): void {
    // Lab finds the current tab by its focus, so something takes it at once.
    this.node.focus();
    this.update();
  }

  private passFocusOn(): void {
    if (document.activeElement !== this.node) return;
    if (this.view === 'chat') this.node.querySelector<HTMLElement>('.ja-chat textarea')?.focus();
    else if (this.view !== 'changes') this.terminal.current?.focus();
  }

  render(): JSX.Element {
    const { store, preferences } = this.context;
    const shared = { store, sessionId: this.sessionId };
    const chatting = this.view === 'chat' && this.session;
    const reviewing = this.view === 'changes';
    return (
      <FileOpener.Provider value={this.openFile}>
        <Navigator.Provider value={this.navigation}>
          {this.side && <BoundNotebook {...shared} />}
          {chatting ? (
            <ChatView
              {...shared}
              found={this.found?.index}
              words={this.found?.words}
              onShowTerminal={() => this.showView('terminal')}
            />
          ) : reviewing ? (
            <ChangesView {...shared} />
          ) : (
            <>
              <SessionNotices {...shared} />
              <PendingSettings {...shared} />
              <HiddenRequest {...shared} onShow={() => this.showView('chat')} />
            </>
          )}
          <div className="ja-lab-terminal" hidden={!!chatting || reviewing || !this.session}>
            <TerminalView
              ref={this.terminal}
              {...shared}
              fontSize={preferences.fontSize}
              screenReaderMode={preferences.screenReaderMode}
            />
          </div>
          {/* React calls a new ref function after each render. */}
          <span hidden ref={node => node && this.passFocusOn()} />
        </Navigator.Provider>
      </FileOpener.Provider>
    );
  }
}

export class SessionPanel extends MainAreaWidget<SessionBody> implements IAgentPanel {
  private shown?: Session;

  /** A `side` panel sits in the right sidebar. */
  constructor(
    context: Context,
    readonly sessionId: string,
    readonly side: boolean,
    view?: View
  ) {
    // Lab's usual toolbar would hide the title and Close for lack of room. Ours shortens the title.
    const toolbar = side ? new Toolbar() : undefined;
    super({ content: new SessionBody(context, sessionId, side, view), toolbar });
    this.id = `jupyter-agents-${side ? 'side' : 'main'}-${sessionId}`;
    this.addClass('ja-lab-panel');
    this.toggleClass('ja-lab-side', side);
    this.node.dataset.agentSession = sessionId;
    this.title.icon = agentIcon;
    this.fillToolbar(context);
    this.follow();
    const unwatch = context.store.watch(() => this.follow());
    this.disposed.connect(unwatch);
  }

  get session(): Session | undefined {
    return this.content.session;
  }

  private follow(): void {
    const { session } = this;
    if (!session || session === this.shown) return;
    const appeared = !this.shown;
    this.shown = session;
    this.title.label = session.title;
    this.title.caption = `${session.title}\n${session.cwd}`;
    const mark = needsYou(session) ? 'waiting' : hasEnded(session) ? 'ended' : '';
    this.title.dataset = { ...this.title.dataset, session: session.id, agent: mark };
    if (appeared) {
      this.content.update();
      this.content.viewChanged.emit();
    }
  }

  private fillToolbar({ store, commands }: Context): void {
    const { content, toolbar, sessionId } = this;
    const views = (
      <UseSignal signal={content.viewChanged}>{() => <Views body={content} />}</UseSignal>
    );
    toolbar.addItem('views', ReactWidget.create(views));
    toolbar.addItem('status', ReactWidget.create(<Status store={store} sessionId={sessionId} />));
    toolbar.addItem('spacer', Toolbar.createSpacerItem());
    const { find, openInSidebar, openOnPhone, stop } = Command;
    for (const id of this.side ? [] : [find, openInSidebar, openOnPhone, stop]) {
      const args = { id: sessionId };
      toolbar.addItem(id, new CommandToolbarButton({ commands, id, args, label: '' }));
    }
    if (this.side) {
      const close = { icon: closeIcon, tooltip: 'Close', onClick: () => this.dispose() };
      toolbar.addItem('close', new ToolbarButton(close));
    }
  }
}

function Views({ body }: { body: SessionBody }): JSX.Element {
  const button = (view: View, label: string) => (
    <button aria-pressed={body.view === view} onClick={() => body.showView(view)}>
      {label}
    </button>
  );
  return (
    <div className="ja-lab-views" role="group" aria-label="View">
      {button('terminal', 'Terminal')}
      {body.hasChat && button('chat', 'Chat')}
      {button('changes', 'Changes')}
    </div>
  );
}
