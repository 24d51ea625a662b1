// What each view under /console/ answers. The Java records of io.millrace.http.console are the source.

export interface Views {
  links: { links: LinkRow[]; topics: Slice<CopyRow> };
  node: { id: number; clusterId: string; principal: string; stale: boolean; version: string };
  cluster: Overview;
  replicas: { brokers: { id: number; active: boolean | null }[]; partitions: Slice<Placement> };
  moves: Slice<{ placement: Placement; from: number[]; to: number[]; cause: string }>;
  topics: Slice<TopicSummary>;
  topic: {
    summary: TopicSummary;
    partitions: Slice<{ placement: Placement; span: { start: number; end: number; sizeBytes: number } | null }>;
    configs: { name: string; value: string | null; source: string }[] | null;
  };
  records: { partitions: number; page: RecordPage };
  groups: { groups: Slice<GroupRow>; incomplete: boolean };
  group: GroupDetail;
  tree: { children: Slice<string>; data: unknown };
}

export interface Slice<T> {
  rows: T[];
  skipped: number;
  total: number;
  pageSize: number;
}

export interface Overview {
  brokers: Broker[];
  quorum: { leader: number; epoch: number; committed: number; voters: Voter[] } | null;
  topics: number;
  partitions: number;
  trouble: { offline: number; underMinIsr: number; underReplicated: number } | null;
  moving: number;
  store: { segments: number; sizeBytes: number; lastCutMs: number | null } | null;
}

export interface Broker {
  id: number;
  address: string;
  rack: string | null;
  state: "ACTIVE" | "FENCED" | "STOPPED";
  draining: boolean;
  leaders: number;
  replicas: number;
  totals: Totals | null;
}

export interface Totals {
  recordsIn: number;
  bytesIn: number;
  bytesOut: number;
  clockMs: number;
  diskUsedBytes: number;
  diskUsableBytes: number;
  failedDirectories: number;
  damagedReplicas: number;
  lostOffsets: number;
  uploadLagBytes: number;
  uploadLagMs: number;
  storeProblem: string;
  backupOverdue: boolean;
}

export interface Voter {
  id: number;
  address: string | null;
  lag: number | null;
  silentMs: number;
}

export type Health = "HEALTHY" | "UNDER_REPLICATED" | "UNDER_MIN_ISR" | "OFFLINE" | "UNKNOWN";

export interface Placement {
  topic: string;
  partition: number;
  health: Health;
  leader: number;
  replicas: number[];
  isr: number[];
  adding: number[];
  removing: number[];
}

export interface TopicSummary {
  name: string;
  id: string;
  internal: boolean;
  partitions: number;
  replicationFactor: number;
  health: Health;
  offsets: number;
  sizeBytes: number;
  remoteBytes: number;
  unmeasured: number;
}

export interface RecordPage {
  records: ShownRecord[];
  first: number;
  next: number;
  start: number;
  end: number;
  topicId: string;
}

export interface ShownRecord {
  offset: number;
  timeMs: number;
  key: Excerpt | null;
  value: Excerpt | null;
  headers: { key: Excerpt; value: Excerpt | null }[];
  headerCount: number;
  transaction: "COMMITTED" | "ABORTED" | "UNDECIDED";
}

export interface Excerpt {
  /** Base64. */
  bytes: string;
  size: number;
}

export interface GroupRow {
  id: string;
  /** Empty from a broker of the release before. */
  type: string;
  state: string;
  members: number;
  coordinator: number;
  topics: string[];
  lag: number;
  ageMs: number;
  partial: boolean;
  agePartial: boolean;
}

export interface GroupDetail {
  state: string;
  protocol: string;
  assignor: string;
  coordinator: number;
  lag: number;
  partial: boolean;
  hasHiddenTopics: boolean;
  memberCount: number;
  members: { id: string; instanceId: string; clientId: string; host: string; partitions: number }[];
  offsets: Slice<{
    topic: string;
    partition: number;
    committed: number | null;
    end: number | null;
    lag: number | null;
    ageMs: number | null;
    owner: string | null;
    load: { inFlight: number; waiting: number; deadLettersPending: number; problem: string } | null;
  }>;
}

export interface LinkRow {
  name: string;
  source: string;
  pattern: string;
  throttle: number;
  paused: boolean;
  lag: number;
  lagMs: number;
  problemCount: number;
  problems: string[];
}

export interface CopyRow {
  link: string;
  topic: string;
  state: "NOT_COPIED" | "COPYING" | "PROMOTING" | "PROMOTED";
  partitions: number;
  lag: number;
  lagMs: number;
  problem: string;
}
