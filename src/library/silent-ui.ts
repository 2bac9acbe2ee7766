import type { EventDocument, PlanDocument, RestorePlanDocument } from '../model/documents.js';
import type { Plan } from '../model/plan.js';
import type { RestorePlan } from '../runs/restore/model.js';
import { eventFields, eventRecord, planDocument } from '../ui/document.js';
import { restoreEventFields, restorePlanDocument } from '../ui/restore-document.js';
import type { Ui } from '../ui/ui.js';

export interface SilentUi extends Ui {
  /** For the error that refuses it. */
  lastPlan?: PlanDocument | RestorePlanDocument;
}

const nothing = (): Promise<void> => Promise.resolve();
const nobody = (): Promise<'no'> => Promise.resolve('no');

/** Prints nothing and asks nothing. What a terminal would show of a run becomes events. */
export function silentUi(emit: (event: EventDocument) => void): SilentUi {
  const showPlan = (plan: Plan): Promise<void> => {
    emit(eventRecord('plan', { document: (ui.lastPlan = planDocument(plan)) }));
    return nothing();
  };
  const showRestorePlan = (plan: RestorePlan): Promise<void> => {
    emit(eventRecord('restore-plan', { document: (ui.lastPlan = restorePlanDocument(plan)) }));
    return nothing();
  };
  const ui: SilentUi = {
    interactive: false,
    useControllingTerminal() {},
    note: (message) => emit(eventRecord('note', { message })),
    scanning() {},
    presentHazards() {},
    printPlan: showPlan,
    presentPlan: showPlan,
    confirm: nobody,
    confirmRelease: nobody,
    printResult: nothing,
    printExplanation: nothing,
    follow: () =>
      Promise.resolve({
        emit: (event) => emit(eventRecord(event.type, eventFields(event))),
        ask: () => Promise.resolve('withdrawn'),
        hasShown: () => false,
        close: nothing,
      }),
    restoring: () =>
      Promise.resolve({
        printPlan: showRestorePlan,
        presentPlan: showRestorePlan,
        confirm: nobody,
        printResult: nothing,
        follow: () =>
          Promise.resolve({
            emit: (event) => emit(eventRecord(event.type, restoreEventFields(event))),
            close: nothing,
          }),
      }),
  };
  return ui;
}
