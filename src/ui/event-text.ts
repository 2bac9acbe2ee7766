import type { RunEvent } from '../model/event.js';
import { ownFinalizers } from '../model/object.js';
import { reasonText } from '../model/plan.js';
import { type Namer, finalizersText } from './words.js';

/** What happened, to follow the event's type on one line. `brief` leaves a long path to the summary. */
export function eventText(
  event: Exclude<RunEvent, { type: 'stalled' }>,
  namer: Namer,
  brief: boolean,
): string {
  switch (event.type) {
    case 'marked':
    case 'changed': {
      const finalizers = ownFinalizers(event.object);
      return (
        namer.name(event.object) + (finalizers.length > 0 ? `, waiting on ${finalizersText(finalizers)}` : '')
      );
    }
    case 'joined':
    case 'kept': {
      const { object, reasons } = event.type === 'joined' ? event.member : event.kept;
      return `${namer.name(object)}: ${reasons.map(reasonText).join('; ')}`;
    }
    case 'stripped': {
      const { object, finalizer, savedTo } = event.strip;
      return `${finalizer} from ${namer.name(object)}${brief ? '' : `, copy saved to ${savedTo}`}`;
    }
    case 'failed':
      return `${namer.name(event.object)}: ${event.message}`;
    case 'warning':
      return event.message;
    case 'handed-over':
      return 'to the cluster: the holds come off, and the rest goes as with kubectl delete';
    case 'verifying':
      return 'that every member is gone';
    default:
      return namer.name(event.object);
  }
}
