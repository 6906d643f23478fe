import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test } from "vitest";
import { pricingRegionFor } from "../../clients/aws/catalog-prices.ts";
import { connectCatalog } from "../../clients/aws/catalog.ts";
import { ec2Answer, items, jsonAnswer } from "../e2e/support/aws-wire.ts";

async function clientOf(answer, region = "eu-west-1") {
  const server = createServer(async (request, response) => {
    const { status, type, body } = answer(await text(request), request.headers);
    response.writeHead(status, { "content-type": type }).end(body);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return connectCatalog({ region, endpoint: `http://127.0.0.1:${server.address().port}` });
}

const product = (instanceType, USD) =>
  JSON.stringify({
    product: { attributes: { instanceType } },
    terms: { OnDemand: { term: { priceDimensions: { rate: { pricePerUnit: { USD } } } } } },
  });

test("reads every page of prices, from the nearest Pricing region, and skips placeholders", async () => {
  const asked = new Set();
  const client = await clientOf((body, { authorization }) => {
    const { NextToken, Filters } = JSON.parse(body);
    asked.add(`${authorization.split("/")[2]} ${Filters.find(({ Field }) => Field === "regionCode").Value}`);
    if (body.includes("bare metal")) return jsonAnswer({ PriceList: [product("m6i.metal", "6.1440000000")] });
    if (NextToken) return jsonAnswer({ PriceList: [product("m6i.large", "0.107"), product("c6i.large", "0.0"), "{}"] });
    return jsonAnswer({ PriceList: [product("r6i.large", "0.141")], NextToken: "more" });
  });
  expect(Object.fromEntries(await client.onDemandPrices())).toEqual({
    "m6i.large": 107_000,
    "r6i.large": 141_000,
    "m6i.metal": 6_144_000,
  });
  expect([...asked]).toEqual(["eu-central-1 eu-west-1"]);
});

test("takes the newest spot price of all pages, and stops at an empty token", async () => {
  const client = await clientOf((body) => {
    const isFirst = !body.includes("NextToken=more");
    const [spotPrice, timestamp] = isFirst ? ["0.04", "2027-01-04T09:00:00Z"] : ["0.03", "2027-01-04T08:00:00Z"];
    return ec2Answer("DescribeSpotPriceHistory", {
      spotPriceHistorySet: items([{ instanceType: "m6i.large", availabilityZone: "a", spotPrice, timestamp }]),
      nextToken: isFirst ? "more" : "",
    });
  });
  expect(await client.spotPrices()).toEqual([{ instanceType: "m6i.large", zone: "a", priceMicros: 40_000 }]);
});

test("names the permission that is missing", async () => {
  const client = await clientOf(() => jsonAnswer({ __type: "AccessDeniedException", Message: "no" }, 400));
  await expect(client.onDemandPrices()).rejects.toMatchObject({
    failure: "refused",
    message: "pricing:GetProducts: no",
  });
});

test.each([
  ["us-west-2", "us-east-1"],
  ["ap-northeast-1", "ap-south-1"],
  ["us-gov-west-1", undefined],
  ["us-isob-east-1", undefined],
  ["cn-north-1", undefined],
])("the prices of %s come from %s", (region, pricing) => expect(pricingRegionFor(region)).toBe(pricing));
