//! What a model costs to run, for people and for programs. docs/cost.md describes the keys.

use std::collections::BTreeMap;

use ir_core::{Dim, NodeId, Value};
use rustc_hash::FxHashMap;
use serde_json::{Value as Json, json};
use shape_infer::{Costs, Total, Totals, Uncounted};

use super::Report;
use super::json::as_plain_text;
use super::text::sections;
use crate::Error;

/// The most items of an open-ended list that the text shows. The JSON has them all.
const MOST_SHOWN: usize = 5;

impl Report<'_> {
    /// The model's multiply-adds and bytes: in total, by operator and by node, with what could not be counted.
    pub fn cost(&self) -> Costs {
        self.shapes.costs(self.model.rules())
    }

    /// The totals, the peak, each operator's share, and what is not counted.
    pub fn cost_to_text(&self) -> Result<String, Error> {
        let costs = self.printable_cost()?;
        let Totals { macs, weight_bytes, activation_bytes, .. } = &costs.total;
        let macs_note = match (costs.uncounted.is_empty(), costs.upper_bounds.is_empty()) {
            (true, true) => "",
            (true, false) => " at most",
            (false, _) => ", and what is not counted",
        };
        let bytes_note = if costs.unsized_values.is_empty() { "" } else { ", and what is not counted" };
        let total = vec![
            format!("multiply-adds: {}{macs_note}", self.total_in_words(macs)),
            format!("weight bytes: {}", self.total_in_words(weight_bytes)),
            format!("activation bytes: {}{bytes_note}", self.total_in_words(activation_bytes)),
        ];
        let by_operator = |part: fn(&Totals) -> &Total| {
            let mut shares: Vec<_> =
                costs.operators.iter().filter(|(_, it)| part(it).as_constant() != Some(0)).collect();
            shares.sort_by_key(|(_, totals)| std::cmp::Reverse(part(totals).as_constant().unwrap_or(i64::MAX)));
            let line = |(op, it): &(String, Totals)| format!("{op} ({}): {}", it.nodes, self.total_in_words(part(it)));
            shares.into_iter().map(line).collect()
        };
        let peak_heading = if costs.peak.len() > 1 { "peak bytes, the greatest of" } else { "peak bytes" };
        Ok(sections([
            ("total", total),
            (peak_heading, self.peak_in_words(&costs)),
            ("multiply-adds by operator", by_operator(|totals| &totals.macs)),
            ("weight bytes by operator", by_operator(|totals| &totals.weight_bytes)),
            ("activation bytes by operator", by_operator(|totals| &totals.activation_bytes)),
            ("counted at their most", shortened(costs.upper_bounds.iter(), |&node| self.node_in_words(node))),
            ("not counted", self.uncounted_in_words(&costs)),
            ("assumptions", self.shapes.assumptions().iter().map(|it| self.assumption_in_words(it)).collect()),
        ]))
    }

    /// The same as one JSON object, which also lists each node.
    pub fn cost_to_json(&self) -> Result<String, Error> {
        let costs = self.printable_cost()?;
        let sums = |totals: &Totals| {
            json!({
                "macs": self.total_json(&totals.macs),
                "weight_bytes": self.total_json(&totals.weight_bytes),
                "activation_bytes": self.total_json(&totals.activation_bytes),
            })
        };
        let operator = |(op, totals): &(String, Totals)| {
            let mut json = sums(totals);
            json["nodes"] = totals.nodes.into();
            (op.clone(), json)
        };
        // Layers repeat, so each formula is printed once.
        let mut printed = FxHashMap::<Dim, Json>::default();
        let mut size =
            |size: &Dim| printed.entry(size.clone()).or_insert_with(|| self.total_json(&size.clone().into())).clone();
        let nodes = costs.nodes.iter().map(|cost| {
            Json::from_iter([
                ("node", self.node_in_words(cost.node).into()),
                ("macs", size(&cost.macs)),
                ("weight_bytes", size(&cost.weight_bytes)),
                ("activation_bytes", size(&cost.activation_bytes)),
            ])
        });
        let uncounted = costs.uncounted.iter().map(|(node, reason)| {
            let mut json = json!({"node": self.node_in_words(*node), "reason": reason.to_string()});
            if let Uncounted::UnknownTrips { each } = reason {
                json["macs_per_trip"] = self.total_json(&each.clone().into());
            }
            json
        });
        let peak = costs.peak.iter().map(|candidate| {
            let node = candidate.node.map(|node| self.node_in_words(node));
            json!({"node": node, "bytes": self.total_json(&candidate.bytes)})
        });
        let assumed = self.shapes.assumptions().into_iter().map(|it| self.assumption_json(&it));

        let mut json = sums(&costs.total);
        json["version"] = 1.into();
        json["peak_bytes"] = costs.peak_bytes().into();
        json["peak_candidates"] = peak.collect();
        json["not_counted"] = uncounted.collect();
        json["upper_bounds"] = costs.upper_bounds.iter().map(|&node| self.node_in_words(node)).collect();
        json["unsized_values"] = self.unsized_values(&costs).map(|value| value.to_string()).collect();
        json["assumptions"] = assumed.collect();
        json["operators"] = costs.operators.iter().map(operator).collect();
        json["nodes"] = nodes.collect();
        Ok(as_plain_text(json.to_string()))
    }

    /// The costs, unless their formulas are past the output-size limit.
    fn printable_cost(&self) -> Result<Costs, Error> {
        let (costs, assumptions, mut size) = (self.cost(), self.shapes.assumptions(), self.output_size());
        let totals = costs.operators.iter().map(|(_, totals)| totals).chain([&costs.total]);
        let totals = totals.flat_map(|it| [&it.macs, &it.weight_bytes, &it.activation_bytes]);
        let parts = totals.chain(costs.peak.iter().map(|candidate| &candidate.bytes)).flat_map(Total::parts);
        let nodes = costs.nodes.iter().flat_map(|it| [&it.macs, &it.weight_bytes, &it.activation_bytes]);
        let assumed = assumptions.iter().map(|assumed| &assumed.size);
        parts.chain(nodes).chain(assumed).try_for_each(|part| size.add_size(part)).map_err(Error::OutputSize)?;
        Ok(costs)
    }

    fn total_json(&self, total: &Total) -> Json {
        match (total.as_constant(), total.map_sizes(|size| self.shapes.readable(size))) {
            (Some(number), _) => number.into(),
            (None, total) if total.parts().iter().any(Dim::is_unknown) => Json::Null,
            (None, total) => format!("{total:#}").into(),
        }
    }

    /// A formula, or a number with its rough size beside it.
    fn total_in_words(&self, total: &Total) -> String {
        let units = [(1e15, "P"), (1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
        let rounded = total.as_constant().map(|number| number as f64).and_then(|number| {
            // What would round to 1000.0 of one unit is 1.0 of the next.
            units
                .iter()
                .find(|(unit, _)| number >= unit * 0.99995)
                .map(|(unit, prefix)| format!(" ({:.1} {prefix})", number / unit))
        });
        format!("{}{}", total.map_sizes(|size| self.shapes.readable(size)), rounded.unwrap_or_default())
    }

    fn node_in_words(&self, node: NodeId) -> String {
        self.graph().node(node).map_or_else(|_| node.to_string(), |node| node.to_string())
    }

    fn unsized_values(&self, costs: &Costs) -> impl Iterator<Item = Value<'_>> {
        costs.unsized_values.iter().filter_map(|&value| self.graph().value(value).ok())
    }

    fn peak_in_words(&self, costs: &Costs) -> Vec<String> {
        if costs.peak.is_empty() {
            return vec!["too large to follow; fix some sizes".to_owned()];
        }
        shortened(costs.peak.iter(), |candidate| {
            let place = candidate.node.map(|node| format!(", at {}", self.node_in_words(node)));
            self.total_in_words(&candidate.bytes) + &place.unwrap_or_default()
        })
    }

    /// A line for each operator and reason, and one for the values of unknown size.
    fn uncounted_in_words(&self, costs: &Costs) -> Vec<String> {
        let mut groups = BTreeMap::<(String, String), Vec<NodeId>>::new();
        for (node, reason) in &costs.uncounted {
            let op = self.graph().node(*node).map(|node| node.op().to_string()).unwrap_or_default();
            let reason = match reason {
                Uncounted::UnknownTrips { each } => {
                    format!("{reason}; multiply-adds a trip: {}", self.total_in_words(&each.clone().into()))
                }
                _ => reason.to_string(),
            };
            groups.entry((op, reason)).or_default().push(*node);
        }
        let nodes = groups.into_iter().map(|((_, reason), nodes)| {
            let others = if nodes.len() > 1 { format!(" and {} more", nodes.len() - 1) } else { String::new() };
            format!("{}{others}: {reason}", self.node_in_words(nodes[0]))
        });
        let values = shortened(self.unsized_values(costs), |value| value.to_string());
        nodes.chain((!values.is_empty()).then(|| format!("the bytes of {}", values.join(", ")))).collect()
    }
}

fn shortened<T>(mut items: impl Iterator<Item = T>, in_words: impl Fn(T) -> String) -> Vec<String> {
    let mut shown: Vec<String> = items.by_ref().take(MOST_SHOWN).map(in_words).collect();
    shown.extend(Some(items.count()).filter(|&others| others > 0).map(|others| format!("and {others} more")));
    shown
}
