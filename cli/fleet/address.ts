/** Where a hub listens unless told otherwise. Not the port of kerf run, so that both can run on one machine. */
export const HUB_ADDRESS = "127.0.0.1:8090";

export const hubFlag = (url: string): string => (url === `http://${HUB_ADDRESS}` ? "" : ` --hub ${url}`);
