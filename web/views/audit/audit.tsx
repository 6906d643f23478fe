import { ChevronDown, RefreshCw, Search } from "lucide-react";
import { useEffect, useRef } from "react";
import { Link, useLocation } from "react-router";
import type { RecordRow } from "../../../schemas/api/audit.ts";
import { useParam, useSetParams } from "../../address.ts";
import { useCluster, useRecords, useRecordTypes } from "../../api/queries.ts";
import { Badge } from "../../components/badge.tsx";
import { Card, PageHead } from "../../components/card.tsx";
import { Field, Form, textOf } from "../../components/controls.tsx";
import { useKey } from "../../components/keys.ts";
import { When } from "../../components/moments.tsx";
import { Loaded, Loading, Placeholder } from "../../components/states.tsx";
import { Table } from "../../components/table.tsx";
import { queryOf } from "../../paths.ts";
import { Chain } from "./chain.tsx";
import { RecordCard } from "./record.tsx";

const FILTERS = ["q", "type", "node", "since"] as const;
type Filters = Partial<Record<(typeof FILTERS)[number], string>>;

function SearchForm({ filters, types }: { filters: Filters; types: readonly string[] }) {
  const setParams = useSetParams();
  const words = useRef<HTMLInputElement>(null);
  useKey("/", () => words.current?.select());
  const search = (form: FormData) =>
    setParams(Object.fromEntries(FILTERS.map((name) => [name, textOf(form, name)])), { push: true });
  const form = useRef<HTMLFormElement>(null);
  // Back and Forward change the filters under the form.
  const { q, type, node, since } = filters;
  useEffect(() => form.current?.reset(), [q, type, node, since]);
  return (
    <Form ref={form} className="search" role="search" onSend={search}>
      <Field
        ref={words}
        label="Words"
        name="q"
        type="search"
        maxLength={200}
        placeholder="A pod, a reason, a request ID"
        defaultValue={q}
      />
      <Field
        label="Type"
        control={(ties) => (
          <select key={type} {...ties} name="type" defaultValue={type}>
            <option value="">All but ticks</option>
            {[...new Set([...types, type ?? []].flat())].sort().map((name) => (
              <option key={name}>{name}</option>
            ))}
          </select>
        )}
      />
      <Field label="Node" name="node" placeholder="Or claim, or instance" defaultValue={node} />
      <Field label="Since" name="since" placeholder="-2h, or 09:30" defaultValue={since} />
      <button className="button primary">
        <Search aria-hidden /> Search
      </button>
    </Form>
  );
}

interface RowsProps {
  records: readonly RecordRow[];
  selected: number | undefined;
  /** The moment on show. A time without a date is of its day, here and under Since. */
  now: string | undefined;
}

function Rows({ records, selected, now }: RowsProps) {
  const { search } = useLocation();
  const [newest] = records;
  if (!newest)
    return (
      <Placeholder title="No record matches">
        Use fewer words or filters, or move the time slider later: only records up to the moment on show are searched.
      </Placeholder>
    );
  return (
    <Table
      label="Records"
      rows={records}
      first={Infinity}
      keyOf={({ seq }) => seq}
      columns={[
        {
          name: "Record",
          width: "1%",
          cell: ({ seq }) => (
            <Link
              className="figure"
              to={{ search: queryOf({ record: seq }, search) }}
              replace
              preventScrollReset
              aria-current={seq === selected}
            >
              #{seq}
            </Link>
          ),
        },
        { name: "Time", width: "1%", cell: ({ at }) => <When at={at} near={now ?? newest.at} /> },
        {
          name: "Type",
          width: "1%",
          cell: ({ type }) => <Badge tone={type === "Decision" ? "accent" : "plain"} label={type} />,
        },
        { name: "Summary", kind: "wrap", cell: ({ summary }) => <span className="clamp">{summary}</span> },
      ]}
    />
  );
}

function Trail({ now }: { now: string | undefined }) {
  const filters = { q: useParam("q"), type: useParam("type"), node: useParam("node"), since: useParam("since") };
  const selected = Number(useParam("record")) || undefined;
  const query = useRecords(filters);
  const types = useRecordTypes(query.isError);
  const refresh = (
    <button className="button quiet" onClick={() => void query.refetch()}>
      <RefreshCw aria-hidden className={query.isFetching ? "spin" : undefined} /> Refresh
    </button>
  );
  return (
    <>
      <Chain />
      <div className="with-aside audit" data-open={selected !== undefined}>
        <Card title="Records" note="Newest first" tools={refresh} flush>
          <SearchForm filters={filters} types={query.data?.pages[0]?.types ?? types ?? []} />
          <Loaded query={query} what="records">
            {({ pages }) => <Rows records={pages.flatMap(({ records }) => records)} selected={selected} now={now} />}
          </Loaded>
          {query.hasNextPage && (
            <div className="more">
              <button className="button quiet" onClick={() => void query.fetchNextPage({ cancelRefetch: false })}>
                <ChevronDown aria-hidden /> Show older records
              </button>
            </div>
          )}
        </Card>
        <RecordCard seq={selected} />
      </div>
    </>
  );
}

export function Audit() {
  // A log too damaged to open must still be verified here.
  const cluster = useCluster({ follow: false });
  const isDump = cluster.data?.recorded === false;
  return (
    <>
      <PageHead title="Audit" />
      {isDump ? (
        <Placeholder title="A dump has no records">
          Record a log with <code>kerf run</code>, or make one from a series of dumps with <code>kerf import</code>.
        </Placeholder>
      ) : (
        !cluster.isPending && <Trail now={cluster.data?.at} />
      )}
      {cluster.isPending && <Loading what="the log" />}
    </>
  );
}
