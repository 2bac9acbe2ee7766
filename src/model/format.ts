/** Of every document and file that this program writes. */
export const API_VERSION = 'safe-delete.dev/v1';
