/** A reader's place: the item at the top of the frame, and how far below that edge it starts. */
export interface Place {
  index: number;
  offset: number;
}

const AT_END_PIXELS = 24;

/**
 * Keeps the reader's place, or the end, in view while rows come, go and grow.
 *
 * Browsers' own scroll anchoring is turned off in the CSS: older Safari has none, and none of
 * them survives a frame being hidden.
 */
export class Scroller {
  private readonly observer = new ResizeObserver(() => this.restore());
  private reachesEnd = true;
  private expectedTop = 0;

  constructor(
    private readonly frame: HTMLElement,
    private place: Place | null,
    private readonly onMove: (place: Place | null) => void
  ) {
    this.observer.observe(frame);
    this.observer.observe(frame.children[0]!);
    frame.addEventListener('scroll', this.scrolled, { passive: true });
    frame.addEventListener('click', this.clicked, true);
  }

  dispose(): void {
    this.observer.disconnect();
    this.frame.removeEventListener('scroll', this.scrolled);
    this.frame.removeEventListener('click', this.clicked, true);
  }

  drawn(reachesEnd: boolean): void {
    this.reachesEnd = reachesEnd;
    this.restore();
  }

  followEnd(): void {
    this.move(null);
    this.restore();
  }

  private restore(): void {
    const { frame, place } = this;
    if (!frame.clientHeight) {
      return;
    }
    // The reader may have scrolled since the last event, which comes only with the next frame.
    const unheard =
      frame.scrollTop - Math.min(this.expectedTop, frame.scrollHeight - frame.clientHeight);
    if (unheard < -1 && !place) {
      this.scrolled();
      return;
    }
    const row = place && frame.querySelector(`[data-index="${place.index}"]`);
    if (place && !row) {
      return;
    }
    const shift = row ? this.offsetOf(row) - place.offset + unheard : this.distanceToEnd();
    // Setting the position ends a flick on iOS, so it is set only when it is wrong.
    if (Math.abs(shift) >= 1) {
      frame.scrollTop += shift;
    }
    this.expectedTop = frame.scrollTop - (row ? unheard : 0);
  }

  private readonly scrolled = (): void => {
    const { frame } = this;
    if (!frame.clientHeight || Math.abs(frame.scrollTop - this.expectedTop) < 1) {
      return;
    }
    const wentUp = frame.scrollTop < this.expectedTop;
    this.expectedTop = frame.scrollTop;
    const atEnd = this.reachesEnd && this.distanceToEnd() < (wentUp ? 2 : AT_END_PIXELS);
    this.move(atEnd || (!this.place && !wentUp) ? null : this.topRow());
  };

  /** What a person unfolds stays where it is, even if the end was being followed. */
  private readonly clicked = ({ target }: Event): void => {
    const unfolds = (target as Element).closest('[aria-expanded="false"], .ja-more');
    if (unfolds && this.frame.scrollHeight > this.frame.clientHeight) {
      this.move(this.topRow());
    }
  };

  private move(place: Place | null): void {
    this.place = place;
    this.onMove(place);
  }

  private topRow(): Place | null {
    const rows = [...this.frame.querySelectorAll<HTMLElement>('[data-index]')];
    const row = rows.find(each => this.offsetOf(each) + each.offsetHeight > 0) ?? rows.at(-1);
    return row ? { index: Number(row.dataset.index), offset: this.offsetOf(row) } : null;
  }

  private offsetOf(row: Element): number {
    return row.getBoundingClientRect().top - this.frame.getBoundingClientRect().top;
  }

  private distanceToEnd(): number {
    return this.frame.scrollHeight - this.frame.clientHeight - this.frame.scrollTop;
  }
}
