import { defaultRangeExtractor, useVirtualizer, type Range } from "@tanstack/react-virtual";
import {
  useCallback,
  useLayoutEffect,
  useMemo,
  useRef,
  useState,
  type KeyboardEvent,
  type MouseEvent,
  type SyntheticEvent,
} from "react";
import { useNavigate } from "react-router";
import { usePaths } from "../../address.ts";
import { placeAfter, placesOf, type Density, type MapRow } from "./map-layout.ts";
import { Row } from "./map-rows.tsx";
import { describeNode } from "./tiles.ts";

const nodeAt = ({ target }: SyntheticEvent) =>
  target instanceof Element ? target.closest<HTMLElement>("[data-node]")?.dataset.node : undefined;

/** The map is one stop for Tab, and the arrow keys move within it. */
export function MapGrid({ rows, density, at }: { rows: readonly MapRow[]; density: Density; at: string }) {
  const [paths, navigate] = [usePaths(), useNavigate()];
  const scroller = useRef<HTMLDivElement>(null);
  const hasFocus = useRef(false);
  const [focused, setFocused] = useState<string>();
  const [pointed, setPointed] = useState<string>();
  const places = useMemo(() => placesOf(rows), [rows]);
  const indexes = useMemo(() => new Map(places.map(({ node }, index) => [node.name, index])), [places]);
  const currentIndex = indexes.get(focused ?? "") ?? 0;
  const current = places[currentIndex];
  const currentRow = current?.row ?? 0;

  const virtual = useVirtualizer({
    count: rows.length,
    getScrollElement: () => scroller.current,
    estimateSize: (index) => rows[index]?.height ?? 0,
    getItemKey: useCallback((index: number) => rows[index]?.key ?? index, [rows]),
    // The row of the current node stays drawn, or scrolling would drop the focus.
    rangeExtractor: useCallback(
      (range: Range) => [...new Set([...defaultRangeExtractor(range), currentRow])].sort((a, b) => a - b),
      [currentRow],
    ),
    overscan: 3,
    useFlushSync: false,
  });
  const focusCurrent = (options?: FocusOptions) =>
    scroller.current?.querySelector<HTMLElement>('[data-node][tabindex="0"]')?.focus(options);
  useLayoutEffect(() => {
    if (hasFocus.current) focusCurrent();
  }, [focused]);
  // A live update can move the focused node to another row, which makes its link anew.
  useLayoutEffect(() => {
    if (hasFocus.current && document.activeElement === document.body) focusCurrent({ preventScroll: true });
  }, [rows]);

  function onKeyDown(event: KeyboardEvent) {
    const next =
      nodeAt(event) === undefined || event.altKey || event.metaKey
        ? undefined
        : placeAfter(event.key, places, currentIndex);
    if (!next) return;
    event.preventDefault();
    setFocused(next.node.name);
  }
  function onClick(event: MouseEvent) {
    const name = nodeAt(event);
    if (name === undefined || event.metaKey || event.ctrlKey || event.shiftKey || event.altKey) return;
    event.preventDefault();
    void navigate(paths.node(name));
  }
  function onFocus(event: SyntheticEvent) {
    const name = nodeAt(event);
    hasFocus.current = name !== undefined;
    if (name !== undefined) setFocused(name);
    setPointed(name);
  }

  const shown = places[indexes.get(pointed ?? "") ?? -1]?.node;
  const key = density === "squares" ? "A square fills to its CPU or memory requests, whichever is higher. " : "";
  return (
    <>
      <div
        ref={scroller}
        className="map"
        onKeyDown={onKeyDown}
        onClick={onClick}
        onFocus={onFocus}
        onBlur={() => (hasFocus.current = false)}
        onMouseOver={(event) => setPointed(nodeAt(event))}
        onMouseLeave={() => setPointed(undefined)}
      >
        <div style={{ height: virtual.getTotalSize() }}>
          {virtual.getVirtualItems().map(({ index, key, start, size }) => {
            const row = rows[index];
            return (
              <div key={key} className="map-row" style={{ top: start, height: size }}>
                {row && (
                  <Row
                    row={row}
                    density={density}
                    at={at}
                    paths={paths}
                    current={index === currentRow ? current?.node.name : undefined}
                  />
                )}
              </div>
            );
          })}
        </div>
      </div>
      <p className={`map-caption clip small ${shown ? "" : "muted"}`}>
        {shown ? describeNode(shown) : `${key}Arrow keys move between nodes, and Enter opens one.`}
      </p>
    </>
  );
}
