import "@fontsource-variable/inter/wght.css";
import "uplot/dist/uPlot.min.css";
import "./styles/theme.css";
import "./styles/base.css";
import "./styles/controls.css";
import "./styles/components.css";
import "./styles/states.css";
import "./styles/shell.css";
import "./styles/charts.css";
import "./styles/map.css";
import "./styles/story.css";
import "./styles/views.css";
import { QueryClientProvider } from "@tanstack/react-query";
import { StrictMode } from "react";
import { createRoot } from "react-dom/client";
import { createBrowserRouter } from "react-router";
import { RouterProvider } from "react-router/dom";
import { queryClient } from "./api/queries.ts";
import { Crashed, NoSuchPage } from "./shell/dead-ends.tsx";
import { Shell } from "./shell/shell.tsx";
import { followTheme } from "./theme.ts";
import { Audit } from "./views/audit/audit.tsx";
import { Cluster } from "./views/cluster/cluster.tsx";
import { Decision } from "./views/decision/decision.tsx";
import { Fleet } from "./views/fleet/fleet.tsx";
import { StoryPage } from "./views/story/story.tsx";
import { WorkloadsPage } from "./views/story/workloads.tsx";
import { WhatIfPage } from "./views/what-if/what-if.tsx";

const views = [
  { index: true, Component: Fleet },
  {
    path: "clusters/:cluster",
    children: [
      { index: true, Component: Cluster },
      { path: "nodes/:name", Component: StoryPage },
      { path: "pods/:namespace/:name", Component: StoryPage },
      { path: "pools/:name", Component: StoryPage },
      { path: "workloads", Component: WorkloadsPage },
      { path: "workloads/:kind/:namespace/:name", Component: StoryPage },
      { path: "decisions/:command", Component: Decision },
      { path: "what-if", Component: WhatIfPage },
      { path: "audit", Component: Audit },
    ],
  },
  { path: "*", Component: NoSuchPage },
];
const router = createBrowserRouter([
  { Component: Shell, ErrorBoundary: Crashed, children: [{ ErrorBoundary: Crashed, children: views }] },
]);

followTheme();
createRoot(document.body.appendChild(document.createElement("div"))).render(
  <StrictMode>
    <QueryClientProvider client={queryClient}>
      <RouterProvider router={router} />
    </QueryClientProvider>
  </StrictMode>,
);
