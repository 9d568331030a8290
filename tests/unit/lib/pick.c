// SPDX-License-Identifier: GPL-2.0
/*
 * Lets unit.sh give each case a process of its own, so that a sanitizer's abort
 * or a leak fails that case and no other. The linker sends cmocka_run_group_tests()
 * here. LIST_CASES=1 prints the cases' names, and ONLY_CASE=NAME runs one.
 */
#include <stdio.h>
#include <stdlib.h>

#include "unit.h"

typeof(_cmocka_run_group_tests) __real__cmocka_run_group_tests, __wrap__cmocka_run_group_tests;

int __wrap__cmocka_run_group_tests(const char *group, const struct CMUnitTest *const cases,
				   const size_t count, CMFixtureFunction setup,
				   CMFixtureFunction teardown)
{
	if (getenv("LIST_CASES")) {
		for (size_t i = 0; i < count; i++)
			puts(cases[i].name);
		return 0;
	}
	cmocka_set_test_filter(getenv("ONLY_CASE"));
	return __real__cmocka_run_group_tests(group, cases, count, setup, teardown);
}
