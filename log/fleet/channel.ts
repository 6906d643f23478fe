/**
 * Between clusters and their hub only the latest word counts, so neither way is a log: a summary or a set of orders
 * may be lost, or come twice.
 */

/** A cluster's end. */
export interface Uplink {
  publish(key: string, summary: string): Promise<void>;
  /** The latest for the cluster of this ID, if there are any. */
  orders(id: string): Promise<string | undefined>;
  close(): void;
}

/** A summary as it was found, or why it could not be read. */
export interface Post {
  /** The same for each summary that replaces this one. */
  key: string;
  /** Where its cluster's log lies. */
  location: string;
  text: string | Error;
}

/** A hub's end. */
export interface Downlink {
  readonly location: string;
  /** The summaries that are new since the last call. */
  collect(): Promise<Post[]>;
  send(to: Pick<Post, "location">, id: string, orders: string): Promise<void>;
  close(): void;
}
