#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "lib/address.h"
#include "lib/strvec.h"

static void assert_public(const char *list, bool expected)
{
	AUTO(strvec) texts = {};
	struct address address;

	strvec_split(&texts, list, " ");
	strvec_for_each(text, &texts) {
		assert_true(address_parse(&address, text));
		if (address_is_public(&address) != expected)
			fail_msg("%s is taken for %s", text, expected ? "special" : "public");
	}
}

static void special_addresses_are_not_public_in_any_wrapping(UNUSED void **state)
{
	assert_public("0.0.0.0 10.1.2.3 100.64.0.0 100.127.255.255 127.9.9.9 169.254.169.254 "
		      "172.16.0.0 172.31.255.255 192.168.1.1 198.19.0.1 224.0.0.1 255.255.255.255 "
		      ":: ::1 fe80::1 fd00:ec2::254 fec0::1 ff02::1 ::ffff:10.0.0.1 ::10.0.0.1 "
		      "64:ff9b::7f00:1 64:ff9b:1::1 2002:7f00:1:: 2001::1 2001:db8::1",
		      false);
}

static void their_neighbours_are_public(UNUSED void **state)
{
	assert_public("1.1.1.1 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 "
		      "223.255.255.255 ::ffff:8.8.8.8 64:ff9b::808:808 2606:4700::1 2001:4860::1",
		      true);
}

static void a_malformed_range_holds_nothing(UNUSED void **state)
{
	struct address address;

	assert_true(address_parse(&address, "10.0.0.1"));
	assert_true(address_is_in(&address, "10.0.0.0/31"));
	assert_false(address_is_in(&address, "10.0.0.0/32"));
	assert_false(address_is_in(&address, "10.0.0.0/"));
	assert_false(address_is_in(&address, "10.0.0.0/-1"));
	assert_false(address_is_in(&address, "ten"));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(special_addresses_are_not_public_in_any_wrapping),
		cmocka_unit_test(their_neighbours_are_public),
		cmocka_unit_test(a_malformed_range_holds_nothing),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
