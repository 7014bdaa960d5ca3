vg_library(vg_scenario USES vg_message PRIVATE vg_capture vg_site ext::jansson)
