export { launchInstance, tagInstance } from "./instances.ts";
export { createInstanceProfile, deleteInstanceProfile } from "./profiles.ts";
export { reportClass } from "./report-class.ts";
export { createLaunchTemplate, deleteLaunchTemplate } from "./templates.ts";
