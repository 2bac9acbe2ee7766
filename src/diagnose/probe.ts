/**
 * A lookup that costs more than a read, such as a dry run. Like `Evidence`, it gives `undefined` and notes the
 * request. The request is sent only when all reads are done, and only if the evaluation still makes it then.
 */
export class Probe<Q, A> {
  private readonly answers = new Map<string, A | undefined>();
  private readonly open = new Map<string, Q>();

  /** `answerAll` gives the answers in the order of the questions. */
  constructor(
    private readonly keyOf: (question: Q) => string,
    private readonly answerAll: (questions: readonly Q[]) => Promise<readonly (A | undefined)[]>,
  ) {}

  get settled(): boolean {
    return this.open.size === 0;
  }

  ask(question: Q): A | undefined {
    const key = this.keyOf(question);
    if (!this.answers.has(key)) this.open.set(key, question);
    return this.answers.get(key);
  }

  dropQuestions(): void {
    this.open.clear();
  }

  async read(): Promise<void> {
    if (this.settled) return;
    const answers = await this.answerAll([...this.open.values()]);
    [...this.open.keys()].forEach((key, index) => this.answers.set(key, answers[index]));
  }
}
