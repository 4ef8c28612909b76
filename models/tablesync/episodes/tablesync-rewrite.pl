# A table that is rewritten between the snapshot and the COPY must keep its rows.

use strict;
use warnings FATAL => 'all';
use PostgreSQL::Test::Cluster;
use PostgreSQL::Test::Utils;
use Test::More;

my ($publisher, $subscriber) = map {
	my $node = PostgreSQL::Test::Cluster->new($_);
	$node->init(allows_streaming => 'logical');
	$node->append_conf('postgresql.conf', "autovacuum = off\nwal_retrieve_retry_interval = 50ms");
	$node->start;
	$node->safe_psql('postgres', 'CREATE TABLE t (id int)');
	$node;
} qw(publisher subscriber);

sub wait_until { $_[0]->poll_query_until('postgres', $_[1]) or die "timed out: $_[1]"; }

my $connstr = $publisher->connstr . ' dbname=postgres';
$publisher->safe_psql('postgres', 'CREATE PUBLICATION pub');
$subscriber->safe_psql('postgres', "CREATE SUBSCRIPTION sub CONNECTION '$connstr' PUBLICATION pub");
$publisher->safe_psql('postgres', 'INSERT INTO t VALUES (1); ALTER PUBLICATION pub ADD TABLE t');

sub blocked_by
{
	wait_until($publisher, "SELECT count(*) > 0 FROM pg_stat_activity WHERE $_[0] = ANY (pg_blocking_pids(pid))");
}

# A new slot waits for the open transactions, and then for those that began meanwhile.
my ($first, $second, $third) = map { $publisher->background_psql('postgres') } 1 .. 3;
my $begin = 'BEGIN; SELECT pg_backend_pid() WHERE pg_current_xact_id() IS NOT NULL';
my $pid = $first->query_safe($begin);
$subscriber->safe_psql('postgres', 'ALTER SUBSCRIPTION sub REFRESH PUBLICATION');
blocked_by($pid);
$pid = $second->query_safe($begin);
$first->query_safe('COMMIT');
blocked_by($pid);

# The sync worker gets its snapshot, and waits for the rewrite.
$pid = $third->query_safe("$begin; ALTER TABLE t ALTER id TYPE bigint");
$second->query_safe('COMMIT');
blocked_by($pid);
$third->query_safe('COMMIT');
$_->quit for $first, $second, $third;

wait_until($subscriber, q{SELECT srsubstate = 'r' FROM pg_subscription_rel});
my $rows = 'SELECT ARRAY(SELECT id FROM t ORDER BY id)';
is($subscriber->safe_psql('postgres', $rows), $publisher->safe_psql('postgres', $rows),
	"t has the publisher's rows");

done_testing();
